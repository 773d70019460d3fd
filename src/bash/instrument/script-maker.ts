import { join } from 'node:path';
import { getOrAdd } from '../../base/groups.ts';
import { SHELL_DIR } from '../../base/installation.ts';
import { quoteOnOneLine } from '../../base/text.ts';
import { helpersWhere } from '../../helpers/catalog.ts';
import { stockCopyMessage } from '../../home/library.ts';
import type { Problem } from '../../plans/front-matter.ts';
import { mayExtendErrTrap } from '../../plans/uses.ts';
import type { Job } from '../../schedule/job.ts';
import { type JobEnvironment, sourceLine } from '../../services/job-environment.ts';
import type { Environment } from '../../session/environment.ts';
import { Analysis, type Assignment } from '../parse/analyze.ts';
import type { Unit } from '../parse/codebase.ts';
import { isSource } from '../parse/reach.ts';
import { plainPlan, probedPlan } from './plan-script.ts';
import { Prober } from './probes.ts';
import { SourcedFiles } from './sourced-files.ts';
import { SyntaxChecker } from './syntax.ts';

const ALWAYS_THERE = helpersWhere(({ file }) => file === 'assert').join(' ');

/** A plan's bash, ready but for its first line. */
export interface PlanScript {
  text: string;
  /** Why none of it may run. */
  problems: Problem[];
  /** Bash has not seen it yet, and will refuse it whole if its syntax is wrong. */
  isUnchecked: boolean;
}

/** Makes the files that bash runs. Line 1 is never a plan's code, so the set-up goes there. */
export class ScriptMaker {
  readonly sourced: SourcedFiles;
  private readonly scripts = new Map<Job, Promise<PlanScript>>();
  private readonly configs = new Map<string, Unit>();
  private plainConfigs = 0;
  private startedChecker?: SyntaxChecker;

  /** `ownVariables` gives those that differ from plan to plan, or from run to run. */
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
    return getOrAdd(this.scripts, job, () => this.make(job));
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
      ...(mayExtendErrTrap(job.reach) ? ['set -E'] : []),
    ].join('; ');
  }

  syntaxProblems({ script, reach }: Job): Promise<Problem[]> {
    return this.checker.check(script, reach.plan.analysis);
  }

  forget(job: Job): void {
    this.scripts.delete(job);
  }

  close(): void {
    this.startedChecker?.end();
  }

  private async make(job: Job): Promise<PlanScript> {
    const { masker, rules } = this.environment;
    const { script, reach } = job;
    for (const secret of rules.literalSecrets(reach.assignments.map(({ item }) => item))) masker.add(secret);
    const prober = new Prober(reach.plan, reach, this.sourced.sites);
    const { text, checksItself } = probedPlan(prober, script.blocks, rules);
    const stockCopy = reach.stockCopyInScripts();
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
  private async configLine(declarations: string, { reach }: Job): Promise<string> {
    const { config } = reach.codebase;
    const isAsWritten = declarations === config.analysis.code;
    const unit = isAsWritten ? config : (this.configs.get(declarations) ?? { analysis: new Analysis(declarations) });
    this.configs.set(declarations, unit);
    const { copy } = await this.sourced.prepare(unit, 'warden.config.sh', reach);
    return sourceLine(copy ?? this.environment.workspace.write(`config-${this.plainConfigs++}.sh`, declarations));
  }

  /** Only a helper that is a function of such a script can see its variables. */
  private runsScriptWithSecret({ reach }: Job): boolean {
    const isSecret = ({ name }: Assignment): boolean => this.environment.rules.isSecretName(name ?? '');
    return reach.calls.some((found) => {
      const script = isSource(found.item) ? undefined : reach.scriptOf(found);
      return script && script !== 'unknown' && script.analysis.assignments.some(isSecret);
    });
  }
}
