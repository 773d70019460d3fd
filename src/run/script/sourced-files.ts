import { realpathSync } from 'node:fs';
import { basename, dirname, relative } from 'node:path';
import { isInside } from '../../base/files.ts';
import { getOrAdd } from '../../base/groups.ts';
import { SHELL_DIR } from '../../base/installation.ts';
import { isStockFile } from '../../home/library.ts';
import { Analysis } from '../../plans/bash/analyze.ts';
import type { Unit } from '../../plans/bash/codebase.ts';
import { mentionsResults, type Reach } from '../../plans/bash/reach.ts';
import type { Environment } from '../../session/environment.ts';
import { probedFile } from './plan-script.ts';
import type { SyntaxChecker } from './syntax.ts';

const OWN_NAME = /^\$(BASH_SOURCE\b|\{BASH_SOURCE(?!\[(?!0\])))/;

/** A file that plans source, and the copy with probes that bash reads in its place. */
export interface SourcedFile {
  unit: Unit;
  /** The file as messages name it. */
  name: string;
  copy?: string;
  /** What bash has against its syntax. */
  error?: string;
}

export class SourcedFiles {
  /** A file's probes depend on the functions of the plan that sources it, so it may have several copies. */
  private readonly byProbes = new Map<Unit, Map<string, Promise<SourcedFile>>>();
  private readonly byPlan = new WeakMap<Reach, Map<Unit, Promise<SourcedFile>>>();
  private copies = 0;
  private readonly byCopy = new Map<string, SourcedFile>();

  constructor(
    private readonly environment: Environment,
    private readonly checker: () => SyntaxChecker,
  ) {}

  /** Undefined for a file that is not the project's to check: one of warden's, or one of some other tool's. */
  async open(path: string, reach: Reach): Promise<SourcedFile | undefined> {
    const { home, library, workspace } = this.environment;
    const real = realpathSync(path);
    const isStock = isInside(SHELL_DIR, real) || (dirname(path) === library.dir && isStockFile(basename(path)));
    const unit = isStock || reach.codebase.isStockCopy(real) ? undefined : reach.codebase.read(real);
    if (!unit) return undefined;
    const isProjects = [realpathSync(home.root), realpathSync(workspace.dir)].some((folder) => isInside(folder, real));
    if (!isProjects && !mentionsResults(unit.analysis.code)) return undefined;
    return this.prepare(
      unit,
      dirname(path) === library.dir ? `lib/${basename(path)}` : relative(home.root, path),
      reach,
    );
  }

  /** Makes the copy, once for each text. */
  prepare(unit: Unit, name: string, reach: Reach): Promise<SourcedFile> {
    reach.include(unit);
    const plansFiles = getOrAdd(this.byPlan, reach, () => new Map());
    return getOrAdd(plansFiles, unit, () => {
      const { analysis } = unit;
      // A file that is not UTF-8 cannot be copied as text.
      const isExact = analysis.isSound && !analysis.code.includes('\ufffd');
      const probed = isExact ? probedFile(unit, reach, this.environment.rules) : '';
      const versions = getOrAdd(this.byProbes, unit, () => new Map());
      return getOrAdd(versions, probed, () => this.copy(unit, name, probed, this.copies++));
    });
  }

  /** The file that bash names by this path, in its messages and on its stack. */
  at(copy: string): SourcedFile | undefined {
    return this.byCopy.get(copy);
  }

  private async copy(unit: Unit, name: string, probed: string, number: number): Promise<SourcedFile> {
    const { workspace, masker, rules } = this.environment;
    const { analysis } = unit;
    for (const secret of rules.literalSecrets(analysis.assignments)) masker.add(secret);
    const text = probed ? withOwnName(probed, `_warden_source_${number}`) : undefined;
    if (text === undefined || (await this.checker().complaintsOf(text))) {
      const [, line, said] =
        /: line (\d+): (?!warning)(.*)/.exec(await this.checker().complaintsOf(analysis.code)) ?? [];
      return { unit, name, error: said && `${said} (its line ${line})` };
    }
    const file = { unit, name, copy: workspace.write(`sourced-${number}`, text) };
    this.byCopy.set(file.copy, file);
    return file;
  }
}

/** Has a copy find its own path in a variable. Undefined if it reads more of `BASH_SOURCE`, which a copy would change. */
function withOwnName(code: string, variable: string): string | undefined {
  if (!code.includes('BASH_SOURCE')) return code;
  let text = code;
  for (const at of new Analysis(code).usesOf('BASH_SOURCE').sort((a, b) => b - a)) {
    if (!OWN_NAME.test(text.slice(at, at + 20))) return undefined;
    text = text.slice(0, at) + text.slice(at).replace('BASH_SOURCE', variable);
  }
  return text;
}
