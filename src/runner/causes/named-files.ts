// A failure often says "see /tmp/unit.log", and that file would go away with the sandbox.

import { readFileSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { isBinary } from '../../base/secrets/mask-file.ts';
import { PassingSecrets } from '../../base/secrets/passing.ts';
import type { JobEnvironment } from '../../machine/services/job-environment.ts';
import { isDotenv } from '../../project/bash/call-graph.ts';
import type { Evidence, KeepFile } from '../../records/events/evidence.ts';

const MOST_FILES = 3;
const LARGEST_FILE = 20e6;
const PATH = /[\p{L}\p{N}_.+@/-]*[/.][\p{L}\p{N}_.+@/-]*[\p{L}\p{N}_]/gu;
/** Masking cannot know the secrets in a key or a cookie jar. */
const HOLDS_CREDENTIALS = /PRIVATE KEY-----|HTTP Cookie File/;
/** A file's time comes from a clock that may lag by this much. */
const CLOCK_TICK_MS = 10;

export class NamedFiles {
  private readonly startedAt = Date.now() - CLOCK_TICK_MS;
  /** What was attached for each version of a file. */
  private readonly attached = new Map<string, Evidence | undefined>();

  constructor(
    private readonly environment: JobEnvironment,
    private readonly keep: KeepFile,
  ) {}

  /** Attaches the text files that a message names and that were written since the plan started. */
  attachFrom(message: string, folder: string | undefined): Evidence[] {
    const { home, workspace } = this.environment;
    const paths = new Set(
      message
        .slice(0, 4000)
        .match(PATH)
        ?.map((word) => resolve(folder || home.root, word)),
    );
    const isPlansOwn = (path: string): boolean =>
      !isDotenv(path) &&
      ![workspace.dir, home.logs, home.runs, '/proc', '/sys', '/dev'].some((one) => path.startsWith(`${one}/`));
    const found: Evidence[] = [];
    for (const path of [...paths].filter(isPlansOwn)) {
      const evidence = found.length < MOST_FILES ? this.attach(path) : undefined;
      if (evidence) found.push(evidence);
    }
    return found;
  }

  private attach(path: string): Evidence | undefined {
    const { machine, masker, rules } = this.environment;
    let version: string;
    let bytes: Buffer;
    try {
      const found = machine.pathOf(path);
      const stats = statSync(found);
      if (!stats.isFile() || stats.mtimeMs < this.startedAt || stats.size === 0 || stats.size > LARGEST_FILE)
        return undefined;
      version = `${path} ${stats.mtimeMs} ${stats.size}`;
      if (this.attached.has(version)) return this.attached.get(version);
      bytes = readFileSync(found);
    } catch {
      // Most words that look like a path are none.
      return undefined;
    }
    const text = isBinary(bytes) ? undefined : bytes.toString();
    const isSafe = text !== undefined && !HOLDS_CREDENTIALS.test(text);
    if (isSafe) new PassingSecrets(masker, rules).inBody(text);
    this.attached.set(version, isSafe ? this.keep(basename(path), bytes) : undefined);
    return this.attached.get(version);
  }
}
