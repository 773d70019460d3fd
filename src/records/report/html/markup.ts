import { escapeMarkup } from '../../../base/text.ts';

/** Text that is HTML already. Any other value is escaped on its way into a page. */
export class Markup {
  constructor(readonly text: string) {}
}

type Value = Markup | string | number | false | undefined | readonly Value[];

export function html(parts: TemplateStringsArray, ...values: Value[]): Markup {
  return new Markup(parts.map((part, index) => part + render(values[index])).join(''));
}

function render(value: Value): string {
  if (value instanceof Markup) return value.text;
  if (typeof value === 'object') return value.map(render).join('');
  return value === false || value === undefined ? '' : escapeMarkup(String(value));
}
