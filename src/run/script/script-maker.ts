import { join } from 'node:path';
import { SHELL_DIR } from '../../base/installation.ts';
import { Analysis } from '../../plans/bash/analyze.ts';
import type { Problem } from '../../plans/front-matter.ts';
import { mayExtendErrTrap } from '../../plans/uses.ts';
import type { Environment } from '../../session/environment.ts';
import type { Job } from '../job.ts';
import { type JobEnvironment, sourceLine } from '../job-environment.ts';
import { plainPlan, probedPlan } from './plan-script.ts';
import { literalSecrets } from './secret-probes.ts';
import { SourcedFiles } from './sourced-files.ts';
import { SyntaxChecker } from './syntax.ts';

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
  private readonly configs = new Map<string, Promise<string>>();
  private startedChecker?: SyntaxChecker;

  constructor(private readonly environment: Environment) {
    this.sourced = new SourcedFiles(environment, () => this.checker);
  }

  private get checker(): SyntaxChecker {
    this.startedChecker ??= new SyntaxChecker(this.environment.workspace, this.environment.config.variables.PATH);
    return this.startedChecker;
  }

  scriptOf(job: Job): Promise<PlanScript> {
    const script = this.scripts.get(job) ?? this.make(job);
    this.scripts.set(job, script);
    return script;
  }

  /** The line that gives a plan its environment, the config's functions and the helpers. */
  async firstLine(job: Job, { prelude, declarations }: JobEnvironment, exports: string): Promise<string> {
    return [
      prelude,
      exports,
      ...(declarations ? [await this.configLine(declarations, job)] : []),
      sourceLine(join(SHELL_DIR, 'plan.sh')),
      ...(this.environment.library.hasStockCopies ? ['_warden_reclaims=1'] : []),
      ...(mayExtendErrTrap(job.reach) ? ['set -E'] : []),
    ].join('; ');
  }

  syntaxProblems({ script, reach }: Job): Promise<Problem[]> {
    return this.checker.check(script, reach.plan.analysis);
  }

  forget(job: Job): void {
    this.scripts.delete(job);
    job.forgetAnalysis();
  }

  close(): void {
    this.startedChecker?.end();
  }

  private async make(job: Job): Promise<PlanScript> {
    const { masker, rules } = this.environment;
    const { script, reach } = job;
    for (const secret of literalSecrets(reach.plan.analysis, rules)) masker.add(secret);
    const { text, checksItself } = probedPlan(reach, script.blocks, rules);
    if (checksItself && script.problems.length === 0) return { text, problems: [], isUnchecked: true };
    const [problems, complaints] = await Promise.all([this.syntaxProblems(job), this.checker.complaintsOf(text)]);
    // If only the probes are at fault, the parser has misread the plan.
    return { text: complaints ? plainPlan(script.code) : text, problems, isUnchecked: false };
  }

  /** The config's functions get probes as a sourced file's do. */
  private configLine(declarations: string, { reach }: Job): Promise<string> {
    const make = async (): Promise<string> => {
      const isAsWritten = declarations === reach.codebase.config.analysis.code;
      const unit = isAsWritten ? reach.codebase.config : { analysis: new Analysis(declarations) };
      const { copy } = await this.sourced.prepare(unit, 'warden.config.sh', reach);
      return sourceLine(copy ?? this.environment.workspace.write(`config-${this.configs.size}.sh`, declarations));
    };
    const line = this.configs.get(declarations) ?? make();
    this.configs.set(declarations, line);
    return line;
  }
}
