import { Examples } from '../../base/examples.ts';
import { listSome, plural } from '../../base/text.ts';

/** The lines of the trail that could not be read. */
export class Damage {
  readonly places = new Examples<string>();
  readonly add = (place: string): void => this.places.add(place);

  describe(): string | undefined {
    const { count, first } = this.places;
    return count > 0 ? `Passed over ${plural(count, 'damaged line')}: ${listSome(first, 10, count)}` : undefined;
  }
}
