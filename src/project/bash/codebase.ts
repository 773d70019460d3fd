import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Variables } from '../../base/settings.ts';
import { Analysis } from './analyze.ts';
import type { Site } from './tree.ts';

const LARGEST_SCRIPT = 2e6;

/** A script, and the file that it is in. */
export interface Unit {
  analysis: Analysis;
  path?: string;
  /** If the script is the code of an `eval`, this is the place of that `eval`. */
  caller?: Place;
}

/** A node, and the script that it is in. */
export interface Place {
  unit: Unit;
  site: Site;
}

export interface Places {
  /** The project's root, and the home. */
  root: string;
  dir: string;
  /** The names of warden's own files in `$WARDEN_LIB`. */
  stockFiles: readonly string[];
  /** The functions and arrays of the config. */
  declarations: string;
  /** The variables that every plan starts with. */
  variables: Variables;
}

/** The project's bash outside its plans: the config's functions, and the files that plans source or run. */
export class Codebase {
  private readonly units = new Map<string, Unit>();
  private configUnit?: Unit;

  constructor(private readonly places: Places) {}

  get variables(): Variables {
    return this.places.variables;
  }

  get config(): Unit {
    this.configUnit ??= { analysis: new Analysis(this.places.declarations) };
    return this.configUnit;
  }

  /** Whether a word names the env file, or one of warden's helper files. */
  isOurs(word: string): boolean {
    const [, name] = /^\$\{?WARDEN_LIB(?::?\?[^}]*)?\}?\/([\w.]+)$/.exec(word) ?? [];
    return name ? this.places.stockFiles.includes(name) : /^\$\{?WARDEN_ENV_FILE(:?[?-][^}]*)?\}?$/.test(word);
  }

  /** The path that a word names; undefined where only running the script can tell. */
  locate(word: string, { analysis, path }: Unit): string | undefined {
    const { root, dir } = this.places;
    const known: Record<string, string> = {
      PROJECT_ROOT: root,
      PWD: root,
      WARDEN_DIR: dir,
      WARDEN_LIB: join(dir, 'lib'),
    };
    const expand = (use: string, name: string): string => {
      const own = analysis.assignments.filter((assigned) => assigned.name === name);
      return known[name] ?? ((own.length === 0 ? this.variables[name] : own.length === 1 && own[0]?.text) || use);
    };
    let text = word;
    for (let round = 0; round < 3 && text.includes('$'); round++) {
      if (path) text = text.replace(OWN_FOLDER, dirname(path));
      text = text
        .replace(PROJECT_FOLDER, root)
        .replace(/\$(\w+)/g, expand)
        .replace(/\$\{(\w+)(?::?[-?][^{}]*)?\}/g, expand);
    }
    return /[$`*?]|^[<~]/.test(text) ? undefined : resolve(root, text);
  }

  isStockCopy(path: string): boolean {
    return dirname(path) === join(this.places.dir, 'lib') && this.places.stockFiles.includes(basename(path));
  }

  /** Analyses a file as it is now. The file is parsed again only if it has changed. */
  read(path: string, text: string | undefined = readScript(path)): Unit | undefined {
    if (text === undefined || text.length > LARGEST_SCRIPT) return undefined;
    if (this.units.get(path)?.analysis.code !== text) this.units.set(path, { analysis: new Analysis(text), path });
    return this.units.get(path);
  }
}

const PROJECT_FOLDER = /\$\((pwd|git rev-parse --show-toplevel)\)/g;
const OWN_FOLDER =
  /\$\{BASH_SOURCE(\[0\])?%\/\*\}|\$\((cd "?\$\()?dirname "?\$(0|\{?BASH_SOURCE(\[0\])?\}?)"?(\)"? && pwd)?\)/g;

/** Reads a file that could be a script. A file that is unreadable, too large or binary gives undefined. */
export function readScript(path: string): string | undefined {
  try {
    const stats = statSync(path);
    const text = stats.isFile() && stats.size <= LARGEST_SCRIPT ? readFileSync(path, 'utf8') : undefined;
    return text?.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}
