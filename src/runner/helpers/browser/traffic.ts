// Follows what a session's pages ask for and log, so that a step can wait for them and a failure can list what went wrong.

import type { BrowserContext, ConsoleMessage, Page, Request, Response } from 'playwright-core';
import type { Tunnel } from './tunnel.ts';

const PROBLEMS_KEPT = 12;
const FEEDS_THE_PAGE = /^(xhr|fetch|script|document)$/;

export class Traffic {
  /** This lists the latest console errors and failed requests, each once. */
  readonly problems = new Set<string>();
  /** This is told of each answer with an error status. */
  onErrorStatus?: (response: Response) => void;
  private readonly pending = new Map<Request, number>();
  private readonly documents = new WeakMap<Page, Response>();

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

  /** Returns the answer that brought the page's document. */
  documentOf(page: Page): Response | undefined {
    return this.documents.get(page);
  }

  /** A page that is about to be opened has nothing to do with what the page before it did. */
  reset(page: Page): void {
    this.problems.clear();
    this.pending.clear();
    this.documents.delete(page);
  }

  /** Whether a request that began after this time may still change what the page shows. */
  isWaitingSince(time: number): boolean {
    return [...this.pending.values()].some((startedAt) => startedAt > time);
  }

  private started(request: Request): void {
    this.sawUrl(request.url());
    if (FEEDS_THE_PAGE.test(request.resourceType())) this.pending.set(request, performance.now());
  }

  private answered(response: Response): void {
    const request = response.request();
    const page = pageLoadedBy(request);
    // The page stays as it is after a 204.
    if (page && response.status() !== 204) this.documents.set(page, response);
    if (response.status() < 400) return;
    this.noteRequest(request, String(response.status()));
    this.onErrorStatus?.(response);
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
    if (problems.size > PROBLEMS_KEPT) problems.delete([...problems][0] as string);
  }
}

export function pageLoadedBy(request: Request): Page | undefined {
  try {
    return request.isNavigationRequest() && !request.frame().parentFrame() ? request.frame().page() : undefined;
  } catch {
    // The first request of a new window has no frame yet.
    return undefined;
  }
}
