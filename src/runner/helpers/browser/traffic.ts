// Follows what a session's pages ask for and log, so that a step can wait for them and a failure can list what went wrong.

import type { BrowserContext, ConsoleMessage, Frame, Request, Response } from 'playwright-core';
import type { Tunnel } from './tunnel.ts';

const KEPT = { problems: 12, documents: 100 };
const FEEDS_THE_PAGE = /^(xhr|fetch|script|stylesheet|document)$/;
/** An answer that has begun and takes longer than this is a stream. */
const SLOWEST_BODY_MS = 2000;

interface Progress {
  startedAt: number;
  answeredAt?: number;
}

export class Traffic {
  private readonly problems = new Set<string>();
  private readonly pending = new Map<Request, Progress>();
  /** These paths have outlasted a whole wait, and so are taken for long polls. */
  private readonly longPolls = new Set<string>();
  private documents: Response[] = [];

  constructor(
    context: BrowserContext,
    private readonly tunnel: Tunnel,
    private readonly sawUrl: (url: string) => void,
  ) {
    context
      .on('request', (request) => this.started(request))
      .on('response', (response) => this.answered(response))
      .on('requestfinished', (request) => this.pending.delete(request))
      .on('requestfailed', (request) => this.failed(request))
      .on('console', (message) => this.logged(message));
  }

  /** Returns the answer that brought the frame's document. */
  documentOf(frame: Frame): Response | undefined {
    return this.documents.findLast((response) => frameOf(response.request()) === frame);
  }

  /** A page that is about to be opened has nothing to do with what the page before it did. */
  reset(frame: Frame): void {
    this.problems.clear();
    this.pending.clear();
    this.documents = this.documents.filter((response) => frameOf(response.request()) !== frame);
  }

  /** Returns the requests that began in this time, and whose answers may still change what the page shows. */
  awaited(from: number = 0, to: number = Number.POSITIVE_INFINITY): Request[] {
    const now = performance.now();
    return [...this.pending].flatMap(([request, { startedAt, answeredAt = now }]) => {
      const isEndless = now - answeredAt > SLOWEST_BODY_MS || this.longPolls.has(pathOf(request));
      const counts = FEEDS_THE_PAGE.test(request.resourceType()) && startedAt >= from && startedAt <= to;
      return counts && !isEndless ? request : [];
    });
  }

  giveUpOn(requests: readonly Request[]): void {
    for (const request of requests) this.longPolls.add(pathOf(request));
  }

  /** Lists the latest console errors and failed requests, each once, and the requests that have no answer yet. */
  describe(): string[] {
    const unanswered = [...this.pending].flatMap(([request, { answeredAt }]) =>
      answeredAt ? [] : `${request.method()} ${request.url()}: no answer yet`,
    );
    return [...this.problems, ...unanswered.slice(0, KEPT.problems)];
  }

  private started(request: Request): void {
    this.sawUrl(request.url());
    this.pending.set(request, { startedAt: performance.now() });
  }

  private answered(response: Response): void {
    const request = response.request();
    const progress = this.pending.get(request);
    if (progress) progress.answeredAt = performance.now();
    // The page stays as it is after a 204.
    if (request.isNavigationRequest() && response.status() !== 204)
      this.documents = [...this.documents.slice(-KEPT.documents), response];
    if (response.status() >= 400) this.noteRequest(request, String(response.status()));
  }

  private failed(request: Request): void {
    this.pending.delete(request);
    const said = request.failure()?.errorText ?? '';
    // A page cancels its own requests when it goes on to another.
    if (!/ABORTED|RESPONSE_CODE/.test(said)) this.noteRequest(request, this.tunnel.causeFor(request.url()) ?? said);
  }

  private logged(message: ConsoleMessage): void {
    // The request itself is listed already.
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      this.note(`console.error: ${message.text()}`);
  }

  private noteRequest(request: Request, outcome: string): void {
    if (!request.url().endsWith('/favicon.ico')) this.note(`${request.method()} ${request.url()}: ${outcome}`);
  }

  private note(problem: string): void {
    const { problems } = this;
    problems.delete(problem);
    problems.add(problem);
    if (problems.size > KEPT.problems) problems.delete([...problems][0] as string);
  }
}

function pathOf(request: Request): string {
  return request.url().replace(/\?.*/s, '');
}

export function frameOf(request: Request): Frame | undefined {
  try {
    return request.frame();
  } catch {
    // The first request of a new window has no frame until that window is there.
    return undefined;
  }
}
