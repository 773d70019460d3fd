// Collects what may lie behind an attempt's failures. Output and logs are cut at each result, so that a failure
// shows what happened during its own check.

import { tailOf } from '../../base/files.ts';
import { listSome } from '../../base/text.ts';
import { explainOverlayError, explainUnknownHosts, REFUSED_NOTE } from '../../machine/box/causes.ts';
import type { Lease } from '../../machine/sandbox/lease.ts';
import { ServiceLogs } from '../../machine/services/service-logs.ts';
import type { Evidence, KeepFile } from '../../records/events/evidence.ts';
import type { Result } from '../../records/events/types.ts';
import type { PlanRecorder } from '../recording/plan-recorder.ts';
import { NamedFiles } from './named-files.ts';
import { OutputPart } from './output-part.ts';

/** Each explained failure holds its plan up for a moment, so later ones only have the log. shell/always.sh has this number too. */
const MOST_EXPLAINED = 10;
/** These failures lie in the plan's own text, so neither the sandbox nor an earlier plan can have caused them. */
const IN_THE_TEXT = /^_(syntax|usage|unknown_helper|no_assertions|tier|interrupted)$/;

export class Explainer {
  readonly output = new OutputPart();
  readonly logs: ServiceLogs;
  /** The services whose death has been recorded. That failure already quotes the end of their logs. */
  readonly dead = new Set<string>();
  private readonly files?: NamedFiles;
  private readonly keep: KeepFile;
  private failures = 0;
  /** When the latest failure was recorded that something outside the plan may have caused. */
  private failedAt?: number;
  /** Whether a connection was refused between such a failure and the result before it. */
  private wasRefused = false;
  private countedAt = 0;

  constructor(
    private readonly lease: Lease,
    private readonly recorder: PlanRecorder,
    private readonly isSealed: boolean,
  ) {
    this.keep = (name, bytes) => recorder.keep(name, bytes);
    this.logs = new ServiceLogs(lease.services, lease.environment);
    if (isSealed) this.files = new NamedFiles(lease.environment, this.keep);
  }

  /** Ends a check. For a failure it returns the evidence of that check, and `logs` settles once the services are quiet. */
  sawResult(result: Result): { own: Evidence[]; logs?: Promise<Evidence[]> } {
    const isFailure = result.status === 'fail';
    const mayHaveCause = isFailure && !IN_THE_TEXT.test(result.name);
    // Counting refused connections takes longer than a quick check does, so passes do it at most every 2 ms.
    if (isFailure || performance.now() - this.countedAt > 2) {
      const wasRefused = this.lease.takeRefusals();
      // A service that the plan has stopped refuses connections on purpose.
      const isOutage = this.lease.services.some(({ state }) => state === 'paused');
      this.wasRefused ||= wasRefused && mayHaveCause && !isOutage;
      this.countedAt = performance.now();
    }
    if (mayHaveCause) this.failedAt = Date.now();
    const isExplained = isFailure && ++this.failures <= MOST_EXPLAINED;
    const own = isExplained
      ? [
          ...this.output.evidence("The plan's output during this check"),
          ...(this.files?.attachFrom(`${result.name}\n${result.detail}`, result.folder) ?? []),
        ]
      : [];
    this.output.cutAt(result);
    if (isExplained && mayHaveCause && result.name !== '_service')
      return { own, logs: this.logs.takePart(result.since) };
    this.logs.cut();
    return { own };
  }

  /** Adds what belongs to none of the plan's failures in particular. */
  conclude(): void {
    const { recorder, lease, logs, output, failedAt } = this;
    const said = (): string => [...tailOf(recorder.report.draftLog), logs.text()].join('\n');
    const earlier = lease.earlierPlans.toReversed();
    const notes = [
      lease.journal?.describeDistrust(),
      failedAt && explainUnknownHosts(lease.unknownHostsUntil(failedAt)),
      this.wasRefused && this.dead.size === 0 && REFUSED_NOTE,
      this.isSealed && explainOverlayError(said()),
      failedAt &&
        earlier.length > 0 &&
        `This plan ran in a reused sandbox, so it saw the rows and files that these plans left, the latest first: ${listSome(earlier, 5)}. If it passes by itself, one of them is the cause.`,
    ];
    for (const note of notes) if (note) recorder.note(note);
    const evidence = [
      ...(output.followsFailure ? output.evidence("The plan's output after its last check") : []),
      ...logs.rest(this.dead),
    ];
    if (evidence.length > 0) recorder.evidence(evidence);
  }
}
