import { realpathSync } from 'node:fs';
import { basename, dirname, relative } from 'node:path';
import { ifPresent, isInside } from '../../base/files.ts';
import { SHELL_DIR } from '../../base/installation.ts';
import { Analysis } from '../../project/bash/analyze.ts';
import { type CallGraph, mentionsResults } from '../../project/bash/call-graph.ts';
import type { Unit } from '../../project/bash/codebase.ts';
import type { Environment } from '../../project/home/environment.ts';
import { isStockFile } from '../../project/home/library.ts';
import { probedCode } from './plan-script.ts';
import { Prober } from './probes.ts';
import { Sites } from './sites.ts';
import type { SyntaxChecker } from './syntax.ts';

/** A file that plans source, and the copy with probes that bash reads in its place. */
export interface SourcedFile {
  unit: Unit;
  /** The file as messages name it. */
  name: string;
  copy?: string;
  /** Bash's complaint about the file's syntax, if any. */
  error?: string;
}

/** Code with probes in it, or its syntax error. With neither, the code is valid and has to run as it is. */
interface Checked {
  text?: string;
  error?: string;
}

/** Puts probes in the code that plans take in as they run. */
export class SourcedFiles {
  readonly sites = new Sites();
  /** A file's probes depend on the functions of the plan that sources it, so it may have several copies. */
  private readonly byProbes = new Map<Unit, Map<string, Promise<SourcedFile>>>();
  private readonly byCopy = new Map<string, SourcedFile>();

  constructor(
    private readonly environment: Environment,
    private readonly checker: () => SyntaxChecker,
  ) {}

  /** Prepares a sourced file. Returns undefined if it is warden's or another tool's, and so not to be checked. */
  async open(path: string, code: string, callGraph: CallGraph): Promise<SourcedFile | undefined> {
    const { home, library, workspace } = this.environment;
    // A file in a box's own /tmp is not there for warden.
    const real = ifPresent(() => realpathSync(path)) ?? path;
    const isStock = isInside(SHELL_DIR, real) || (dirname(path) === library.dir && isStockFile(basename(path)));
    const unit = isStock ? undefined : callGraph.codebase.read(real, code);
    if (!unit) return undefined;
    const isProjects = [realpathSync(home.root), realpathSync(workspace.dir)].some((folder) => isInside(folder, real));
    if (!isProjects && !mentionsResults(unit.analysis.code) && !unit.analysis.code.includes('BASH_SOURCE['))
      return undefined;
    const name = dirname(path) === library.dir ? `lib/${basename(path)}` : relative(home.root, path);
    return this.prepare(unit, name, callGraph);
  }

  /** Makes the copy with probes, once for each distinct text. */
  prepare(unit: Unit, name: string, callGraph: CallGraph): Promise<SourcedFile> {
    const probed = this.probe(unit, callGraph);
    const versions = this.byProbes.getOrInsertComputed(unit, () => new Map());
    return versions.getOrInsertComputed(probed, async () => {
      const { text, error } = await this.check(unit, probed);
      const file = {
        unit,
        name,
        error,
        copy: text && this.environment.workspace.write(`sourced-${this.byCopy.size}`, text),
      };
      if (file.copy) this.byCopy.set(file.copy, file);
      return file;
    });
  }

  /** Adds probes to the code that the eval at this site is about to run. */
  evaluated(code: string, site: number, callGraph: CallGraph): Promise<Checked> {
    const unit = { analysis: new Analysis(code), caller: this.sites.at(site) };
    // Probes after a last backslash would join its line.
    return this.check(unit, code.endsWith('\\') ? '' : this.probe(unit, callGraph));
  }

  /** The file that bash names by this path, in its messages and on its stack. */
  at(copy: string): SourcedFile | undefined {
    return this.byCopy.get(copy);
  }

  /** Returns the code with probes, or an empty string if it cannot be rewritten exactly, as when it is not UTF-8. */
  private probe(unit: Unit, callGraph: CallGraph): string {
    const { analysis } = unit;
    const { masker, rules } = this.environment;
    callGraph.include(unit);
    for (const secret of rules.literalSecrets(analysis.assignments)) masker.add(secret);
    const isExact = analysis.isSound && !analysis.code.includes('\ufffd');
    return isExact ? probedCode(new Prober(unit, callGraph, this.sites), rules) : '';
  }

  private async check({ analysis }: Unit, probed: string): Promise<Checked> {
    if (probed && !(await this.checker().complaintsOf(probed))) return { text: probed };
    const [, line, said] = /: line (\d+): (?!warning)(.*)/.exec(await this.checker().complaintsOf(analysis.code)) ?? [];
    return { error: said && `${said} (its line ${line})` };
  }
}
