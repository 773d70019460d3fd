// Old plans may share their counters in a file. That file is left as it is, and the home gets a copy that records.
import { dirname, join, relative, resolve } from 'node:path';
import { isInside } from '../../../base/files.ts';
import { Analysis, type Call } from '../../../project/bash/analyze.ts';
import { isDotenv, isSource, scriptWordOf } from '../../../project/bash/call-graph.ts';
import { readScript } from '../../../project/bash/codebase.ts';
import { siteOf } from '../../../project/bash/tree.ts';
import { type Edit, edited, recordingEdits, usesCounter } from './counters.ts';
import { namingEdits } from './names.ts';

const COPIES = 'lib/adopted';
const OWN_PATH = /\$\{?0|BASH_SOURCE/;

/** What it takes for a script's counters to record. */
export interface Wiring {
  edits: Edit[];
  /** The files that the script sources, directly or through others. */
  sourced: Analysis[];
  /** The lines that source a file which was not found, and so may define more. */
  unknown: number[];
  /** The lines that run another script with counters, which are not made to record. */
  children: number[];
}

interface Library {
  scripts: Analysis[];
  copy?: string;
}

export class Libraries {
  /** The texts of the copied files, keyed by their paths from the home. */
  readonly copies: Record<string, string> = {};
  /** The dotenv files that the plans source, by their paths from the project's root. */
  readonly dotenvFiles = new Set<string>();
  private readonly known = new Map<string, Library>();

  /** `folder` holds the old plans. */
  constructor(
    private readonly root: string,
    private readonly folder: string,
  ) {}

  /** `path` is the file that the script was in. */
  wire(analysis: Analysis, path: string, isPlan: boolean = true): Wiring {
    const wiring: Wiring = { edits: [], sourced: [], unknown: [], children: [] };
    for (const call of analysis.calls) if (this.runsCounters(call, path)) wiring.children.push(analysis.lineOf(call));
    for (const call of analysis.calls.filter(isSource)) {
      const word = call.site.node.args[0];
      if (!word || call.site.offset === undefined || word.text.includes('WARDEN_')) continue;
      const file = this.locate(word.text, path);
      if (isDotenv(call.args[0] ?? '')) {
        if (file && isInside(this.root, file)) this.dotenvFiles.add(relative(this.root, file));
        continue;
      }
      if (!file) wiring.unknown.push(analysis.lineOf(call));
      const { scripts = [], copy } = file ? this.read(file) : {};
      wiring.sourced.push(...scripts);
      const { from, to } = siteOf(call.site, word);
      if (copy) wiring.edits.push({ from, to, text: pathWord('WARDEN_DIR', copy) });
      else if (file && isPlan && OWN_PATH.test(word.text))
        wiring.edits.push({ from, to, text: pathWord('PROJECT_ROOT', relative(this.root, file)) });
    }
    wiring.edits.push(...recordingEdits(analysis, wiring.sourced), ...namingEdits(analysis, wiring.sourced));
    return wiring;
  }

  private runsCounters(call: Call, from: string): boolean {
    const word = isSource(call) ? undefined : scriptWordOf(call);
    const counts = (file: string | undefined, depth: number): boolean => {
      const script = new Analysis((file && readScript(file)) || '');
      const sources = depth > 0 ? script.calls.filter(isSource) : [];
      return (
        usesCounter(script) || sources.some(({ args }) => counts(this.locate(args[0] ?? '', file ?? ''), depth - 1))
      );
    };
    return word !== undefined && counts(this.locate(word, from), 2);
  }

  /** Finds the file that a word names. The word up to the end of its last expansion is taken for a project folder. */
  private locate(word: string, from: string): string | undefined {
    const written = word.replace(/["']/g, '');
    const tail = written.replace(/^.*(?:[)}`]|\$\w+)\/?/, '');
    const folders =
      tail === written ? [this.root, dirname(from), this.folder] : [dirname(from), this.folder, this.root];
    return folders.map((folder) => resolve(folder, tail)).find((path) => readScript(path) !== undefined);
  }

  /** Replaces BASH_SOURCE with the original's path, so that a copy still finds the files beside the original. */
  private asIfAt(path: string, text: string): string {
    const wordFor = (file: string): string => pathWord('PROJECT_ROOT', relative(this.root, file)).slice(1, -1);
    return text.replace(/\$\{BASH_SOURCE(?:\[0\])?(%\/\*)?\}|\$BASH_SOURCE\b/g, (_, folder) =>
      wordFor(folder ? dirname(path) : path),
    );
  }

  private read(path: string): Library {
    if (!this.known.has(path)) {
      // A file may source itself.
      this.known.set(path, { scripts: [] });
      const text = (readScript(path) ?? '').replaceAll('\r\n', '\n');
      const analysis = new Analysis(text);
      const { edits, sourced } = this.wire(analysis, path, false);
      const name = relative(isInside(this.folder, path) ? this.folder : this.root, path).replaceAll('../', '');
      const copy = edits.length > 0 ? join(COPIES, name) : undefined;
      if (copy) this.copies[copy] = this.asIfAt(path, edited(text, edits));
      this.known.set(path, { scripts: [...new Set([analysis, ...sourced])], copy });
    }
    return this.known.get(path) as Library;
  }
}

function pathWord(variable: string, path: string): string {
  return `"$${variable}/${path.replace(/["$`\\]/g, '\\$&')}"`;
}
