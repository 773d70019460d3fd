import { closeSync, openSync, readFileSync, readSync, rmSync, statSync } from 'node:fs';
import { ifPresent } from '../../base/files.ts';
import { addTo } from '../../base/groups.ts';
import { fromBytes } from '../../base/text.ts';
import type { Evidence } from '../../events/evidence.ts';
import { Unanswerable } from '../unanswerable.ts';
import { htmlAsText } from './html-text.ts';

/** A process that was forked earlier may still ask about an older response. */
const KEPT = 64;
const BODY_READ = 1024 * 1024;
/** curl's status under `--fail`, which still got an answer. */
const HTTP_ERROR = 22;

interface Request extends Record<'file' | 'after' | 'method' | 'url' | 'body', string> {
  pid: number;
  status: number;
}

/** One request of `warden_http`. Its files are in the workspace. */
export class Response {
  private lines?: string[];

  constructor(readonly request: Request) {}

  get bodyPath(): string {
    return `${this.request.file}.body`;
  }

  /** Why there is no answer, if there is none. */
  get problem(): string | undefined {
    const { status, file } = this.request;
    if ((status === 0 || status === HTTP_ERROR) && this.head.length > 0) return undefined;
    const said = ifPresent(() => readFileSync(`${file}.errors`, 'utf8').trim().split('\n').at(-1));
    return `the request got no complete answer (${said || `curl status ${status}`})`;
  }

  get status(): string {
    return this.head[0]?.split(' ')[1] ?? '';
  }

  /** Several of one name are joined, as HTTP allows. */
  header(name: string): string | undefined {
    const start = `${name.toLowerCase()}:`;
    const values = this.head.flatMap((line) =>
      line.toLowerCase().startsWith(start) ? line.slice(start.length).trim() : [],
    );
    return values.length > 0 ? values.join(', ') : undefined;
  }

  /** Not yet masked or cut. */
  evidence(mask: (text: string) => string): Evidence {
    const { method, url, body } = this.request;
    const notable = ['content-type', 'location'].flatMap((name) => this.header(name)?.replace(/^/, `${name}: `) ?? []);
    const answer = this.problem ?? [this.status, ...notable].join('; ');
    const text = [body && `> ${body}`, `< ${answer}`, this.readableBody(mask)].filter(Boolean).join('\n');
    return { kind: 'exchange', title: `${method} ${url}`, text };
  }

  remove(): void {
    for (const part of ['head', 'body', 'errors', 'sent']) rmSync(`${this.request.file}.${part}`, { force: true });
  }

  /** After redirects, that of the last answer. */
  private get head(): string[] {
    this.lines ??= fromBytes(ifPresent(() => readFileSync(`${this.request.file}.head`, 'latin1')) ?? '')
      .split(/^(?=HTTP\/)/m)
      .at(-1)
      ?.split(/\r?\n/)
      .filter(Boolean);
    return this.lines ?? [];
  }

  private readableBody(mask: (text: string) => string): string {
    const size = (this.request.method !== 'HEAD' && ifPresent(() => statSync(this.bodyPath).size)) || 0;
    if (size === 0) return '';
    const [fd, start] = [openSync(this.bodyPath, 'r'), Buffer.alloc(Math.min(size, BODY_READ))];
    readSync(fd, start);
    closeSync(fd);
    if (start.includes(0)) return `(${size} bytes that are not text)`;
    const text = start.toString();
    const isPage = /html/.test(this.header('content-type') ?? '') && /<\w+[\s>]/.test(text);
    return isPage ? htmlAsText(mask(text)) : text;
  }
}

/** The responses of one plan. Each of its processes knows the file of the last one that it has seen. */
export class Responses {
  private readonly byFile = new Map<string, Response>();
  /** By the file that was the last one when the request was made. */
  private readonly following = new Map<string, Response[]>();
  latest?: Response;

  constructor(private readonly isRunning: (pid: number) => boolean) {}

  add(request: Request): void {
    this.latest = new Response(request);
    this.byFile.set(request.file, this.latest);
    addTo(this.following, request.after, this.latest);
    for (const [file, old] of this.byFile) {
      if (this.byFile.size <= KEPT) break;
      old.remove();
      this.byFile.delete(file);
    }
  }

  /** A request in `$(…)` or in a try counts for the shell around it. One of a job that still runs beside it does not. */
  seenAfter(file: string): Response | undefined {
    let last = file;
    for (;;) {
      const next = this.following.get(last)?.findLast(({ request }) => !this.isRunning(request.pid));
      if (!next) return this.byFile.get(last);
      last = next.request.file;
    }
  }

  /** Throws unless there is one, and it was answered. */
  static answered(response: Response | undefined): Response {
    if (!response) throw new Unanswerable('there is no response to check; call warden_http first');
    if (response.problem) throw new Unanswerable(response.problem);
    return response;
  }
}
