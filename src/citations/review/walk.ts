import type { HumanLabel, LabelFile } from '../../records/trail/labels.ts';
import type { Verdict } from '../judge/core/types.ts';
import type { Row } from './sample.ts';

/** A person's way through a sample. Each answer is saved before the next pair is shown. */
export class Walk {
  /** The unseen pairs come first, then the ones skipped in earlier sittings. */
  private readonly route: Row[];
  private step: number;

  constructor(
    private readonly rows: readonly Row[],
    private readonly labels: Map<string, HumanLabel>,
    private readonly file: LabelFile,
  ) {
    const withLabel = (label: HumanLabel | undefined): Row[] => rows.filter((row) => labels.get(row.item.id) === label);
    // Labelled pairs are placed before the starting point, so that going back reaches them.
    const done = rows.filter((row) => this.labelOf(row));
    this.route = [...done, ...withLabel(undefined), ...withLabel('SKIPPED')];
    this.step = done.length;
  }

  /** The row to show, or undefined at the end of the walk. */
  get current(): Row | undefined {
    return this.route[this.step];
  }

  get position(): string {
    return `Pair ${this.step + 1} of ${this.rows.length}`;
  }

  get labelled(): number {
    return this.rows.filter((row) => this.labelOf(row)).length;
  }

  labelOf({ item }: Row): Verdict | undefined {
    const label = this.labels.get(item.id);
    return label === 'SKIPPED' ? undefined : label;
  }

  /** A skip never takes back a label. */
  answer(label: HumanLabel): void {
    const row = this.current;
    if (!row) return;
    if (label !== this.labels.get(row.item.id) && !(label === 'SKIPPED' && this.labelOf(row))) {
      this.file.add([{ ...row.item, label }]);
      this.labels.set(row.item.id, label);
    }
    this.step++;
  }

  back(): void {
    this.step = Math.max(0, this.step - 1);
  }
}
