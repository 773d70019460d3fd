// The checks that the runner makes for a plan, so that they start no process.
import { existsSync, readFileSync } from 'node:fs';
import type { Enclosure } from '../base/enclosure.ts';
import { ifPresent } from '../base/files.ts';
import { type Bytes, toBytes } from '../base/text.ts';
import type { Evidence } from '../events/evidence.ts';
import type { Check } from '../events/messages.ts';
import type { Result } from '../events/types.ts';
import { type Jq, Unanswerable } from './jq.ts';
import type { Input } from './jq-worker.ts';
import { type Comparison, compareJson, jsonValue } from './json.ts';
import { type Response, Responses } from './responses.ts';
import { Queries } from './sql.ts';

export class Checker {
  readonly responses: Responses;
  private readonly queries: Queries;
  private readonly closing = new AbortController();

  constructor(
    private readonly jq: Jq,
    enclosure: Enclosure,
    private readonly mask: (text: string) => string,
  ) {
    this.responses = new Responses((pid) => enclosure.isRunning(pid));
    this.queries = new Queries(enclosure);
  }

  /** The result of an assertion. A check that cannot be made fails, whatever was expected. */
  async assert(check: Check, signal: AbortSignal = this.closing.signal): Promise<Result> {
    const { name, subject } = check;
    const response = this.responses.seenAfter(check.after);
    const failure = (more: Partial<Result>): Result => ({
      status: 'fail',
      name,
      detail: '',
      evidence: this.evidenceOf(check, response),
      ...more,
    });
    try {
      const { isEqual, expected, actual } = await this.compare(check, response, signal);
      return isEqual
        ? { status: 'pass', name, detail: '' }
        : failure({ detail: check.of === 'sql' ? '' : subject, expected, actual });
    } catch (error) {
      if (!(error instanceof Unanswerable)) throw error;
      return failure({
        detail: check.of === 'json' ? `${subject}: ${error.message}` : error.message,
        expected: check.expected,
      });
    }
  }

  /** What `warden_json` or `warden_body` prints. */
  async read(check: Check, signal: AbortSignal = this.closing.signal): Promise<Bytes | { refusal: string }> {
    const response = this.responses.seenAfter(check.after);
    try {
      if (check.of === 'json') return toBytes(`${await jsonValue(this.jq, inputOf(check, response), check, signal)}\n`);
      return ifPresent(() => readFileSync(Responses.answered(response).bodyPath, 'latin1')) ?? '';
    } catch (error) {
      if (!(error instanceof Unanswerable)) throw error;
      return { refusal: `warden_${check.of} ${check.subject}`.trim().concat(`: ${error.message}`) };
    }
  }

  /** What to show under a failure that brings none of its own. */
  lastExchange(): Evidence[] {
    return this.responses.latest ? [this.responses.latest.evidence(this.mask)] : [];
  }

  /** Ends whatever check still runs. */
  close(): void {
    this.closing.abort();
    this.queries.close();
  }

  private async compare(check: Check, response: Response | undefined, signal: AbortSignal): Promise<Comparison> {
    const { of, subject, expected } = check;
    if (of === 'json') return compareJson(this.jq, inputOf(check, response), check, expected, signal);
    const actual =
      of === 'sql'
        ? await this.queries.value(subject, check.parameters, check.variables, signal)
        : of === 'status'
          ? Responses.answered(response).status
          : Responses.answered(response).header(subject);
    if (actual === undefined) throw new Unanswerable(`the response has no header ${subject}`);
    return { isEqual: actual === expected, expected, actual };
  }

  private evidenceOf({ of, subject, parameters, json }: Check, response: Response | undefined): Evidence[] {
    if (of === 'sql')
      return [
        {
          kind: 'query',
          title: 'The query',
          text: [subject, ...parameters.map((value, at) => `$${at + 1} = ${value}`)].join('\n'),
        },
      ];
    if (json !== undefined) return [{ kind: 'query', title: 'The JSON', text: json }];
    return response ? [response.evidence(this.mask)] : [];
  }
}

function inputOf({ json }: Check, response: Response | undefined): Input {
  if (json !== undefined) return { text: json };
  const { bodyPath } = Responses.answered(response);
  // curl makes no file for an empty body.
  return existsSync(bodyPath) ? { path: bodyPath } : { text: '' };
}
