import { join } from 'node:path';
import { SHELL_DIR } from '../../base/installation.ts';
import { quoteOnOneLine } from '../../base/text.ts';
import type { Job } from '../../machine/jobs/job.ts';
import { type JobEnvironment, sourceLine } from '../../machine/services/job-environment.ts';
import { Analysis, type Assignment } from '../../project/bash/analyze.ts';
import { isSource } from '../../project/bash/call-graph.ts';
import type { Unit } from '../../project/bash/codebase.ts';
import type { Environment } from '../../project/home/environment.ts';
import { stockCopyMessage } from '../../project/home/library.ts';
import type { Problem } from '../../project/plans/front-matter.ts';
import { mayExtendErrTrap } from '../../project/plans/uses.ts';
import { helpersWhere } from '../../project/vocabulary/helpers.ts';
import { plainPlan, probedPlan } from './plan-script.ts';
import { Prober } from './probes.ts';
import { SourcedFiles } from './sourced-files.ts';
import { SyntaxChecker } from './syntax.ts';

const ALWAYS_THERE = helpersWhere(({ file }) => file === 'assert').join(' ');

/** A plan's bash, ready but for its first line. */
export interface PlanScript {
  text: string;
  /** The reasons why none of the plan may run. */
  problems: Problem[];
  /** The script's syntax has not been checked. If it is wrong, bash will refuse the whole script. */
  isUnchecked: boolean;
}

/** Makes the files that bash runs. Line 1 is never a plan's code, so the set-up goes there. */
export class ScriptMaker {
  readonly sourced: SourcedFiles;
  private readonly scripts = new Map<Job, Promise<PlanScript>>();
  private readonly configs = new Map<string, Unit>();
  private plainConfigs = 0;
  private startedChecker?: SyntaxChecker;

  /** `ownVariables` gives the variables that differ from plan to plan, or from run to run. */
  constructor(
    private readonly environment: Environment,
    private readonly ownVariables: (job: Job) => Record<string, string>,
  ) {
    this.sourced = new SourcedFiles(environment, () => this.checker);
  }

  private get checker(): SyntaxChecker {
    this.startedChecker ??= new SyntaxChecker(this.environment.workspace, this.environment.config.variables.PATH);
    return this.startedChecker;
  }

  scriptOf(job: Job): Promise<PlanScript> {
    return this.scripts.getOrInsertComputed(job, () => this.make(job));
  }

  /** The line that gives a plan its environment, the config's functions and the helpers. */
  async firstLine(job: Job, { prelude, declarations }: JobEnvironment): Promise<string> {
    const exports = Object.entries(this.ownVariables(job)).map(([name, value]) => `${name}=${quoteOnOneLine(value)}`);
    return [
      prelude,
      `export ${exports.join(' ')}`,
      ...(declarations ? [await this.configLine(declarations, job)] : []),
      sourceLine(join(SHELL_DIR, 'plan.sh')),
      ...(this.runsScriptWithSecret(job) ? [`export -f ${ALWAYS_THERE}`] : []),
      ...(mayExtendErrTrap(job.callGraph) ? ['set -E'] : []),
    ].join('; ');
  }

  syntaxProblems({ script, callGraph }: Job): Promise<Problem[]> {
    return this.checker.check(script, callGraph.plan.analysis);
  }

  forget(job: Job): void {
    this.scripts.delete(job);
  }

  close(): void {
    this.startedChecker?.end();
  }

  private async make(job: Job): Promise<PlanScript> {
    const { masker, rules } = this.environment;
    const { script, callGraph } = job;
    for (const secret of rules.literalSecrets(callGraph.assignments.map(({ item }) => item))) masker.add(secret);
    const prober = new Prober(callGraph.plan, callGraph, this.sourced.sites);
    const { text, checksItself } = probedPlan(prober, script.blocks, rules);
    const stockCopy = callGraph.stockCopyInScripts();
    if (stockCopy)
      return {
        text,
        problems: [{ line: script.blocks[0]?.first ?? 1, message: stockCopyMessage(stockCopy) }],
        isUnchecked: false,
      };
    if (checksItself && script.problems.length === 0) return { text, problems: [], isUnchecked: true };
    const [problems, complaints] = await Promise.all([this.syntaxProblems(job), this.checker.complaintsOf(text)]);
    // If only the probes are at fault, the parser has misread the plan.
    return { text: complaints ? plainPlan(prober) : text, problems, isUnchecked: false };
  }

  /** The config's functions get probes as a sourced file's do. */
  private async configLine(declarations: string, { callGraph }: Job): Promise<string> {
    const { config } = callGraph.codebase;
    const isAsWritten = declarations === config.analysis.code;
    const unit = isAsWritten ? config : (this.configs.get(declarations) ?? { analysis: new Analysis(declarations) });
    this.configs.set(declarations, unit);
    const { copy } = await this.sourced.prepare(unit, 'warden.config.sh', callGraph);
    return sourceLine(copy ?? this.environment.workspace.write(`config-${this.plainConfigs++}.sh`, declarations));
  }

  /**
   * Whether the plan runs a script that assigns a secret. The helpers are then exported as functions, since only a
   * function can see that script's variables.
   */
  private runsScriptWithSecret({ callGraph }: Job): boolean {
    const isSecret = ({ name }: Assignment): boolean => this.environment.rules.isSecretName(name ?? '');
    return callGraph.calls.some((found) => {
      const script = isSource(found.item) ? undefined : callGraph.scriptOf(found);
      return script && script !== 'unknown' && script.analysis.assignments.some(isSecret);
    });
  }
}
