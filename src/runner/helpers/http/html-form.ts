// Reads a page's forms as a browser would submit them.

import { DomUtils, parseDocument } from 'htmlparser2';

type Element = ReturnType<typeof DomUtils.findAll>[number];

const CONTROLS = ['input', 'button', 'select', 'textarea'];
const WANTED = ['base', 'form', ...CONTROLS];
const BUTTON_TYPES = ['submit', 'image', 'button', 'reset'];

export interface Control {
  name: string;
  /** This is the `type` of an input or a button, or else the name of the element. */
  type: string;
  autocomplete: string[];
  /** The page hides the control from people, as it does with a trap for robots. */
  isConcealed: boolean;
  /** The control adds these pairs to the submission if nobody changes it. */
  entries: [name: string, value: string][];
}

export interface Form {
  action: URL;
  isMultipart: boolean;
  controls: Control[];
  /** This joins the form's action, id, name and button text, which hint at what the form is for. */
  purpose: string;
}

export function formsIn(html: string, page: URL): Form[] {
  const document = parseDocument(html, { withStartIndices: true });
  const elements = DomUtils.findAll(
    (one) => WANTED.includes(one.name) && !isInside(one, ({ name }) => name === 'template'),
    document,
  );
  const base = urlOf(elements.find(({ name, attribs }) => name === 'base' && attribs.href)?.attribs.href, page) ?? page;
  const controls = elements.filter((one) => CONTROLS.includes(one.name) && !isDisabled(one));
  return elements
    .filter(({ name }) => name === 'form')
    .map((form) => {
      const own = controlsOf(form, controls, html);
      // Pressing Enter in a field submits the form by its first button.
      const button = own.find((one) => ['submit', 'image'].includes(typeOf(one)));
      const { action, enctype, id, name } = form.attribs;
      const target = button?.attribs.formaction ?? action;
      return {
        action: urlOf(target, base) ?? page,
        isMultipart: (button?.attribs.formenctype ?? enctype)?.toLowerCase() === 'multipart/form-data',
        controls: own.filter((one) => one === button || !BUTTON_TYPES.includes(typeOf(one))).map(controlOf),
        purpose: [target, id, name, button?.attribs.value, button && DomUtils.textContent(button)].join(' '),
      };
    });
}

function urlOf(text: string | undefined, base: URL): URL | undefined {
  return text && URL.canParse(text, base.href) ? new URL(text, base) : undefined;
}

function isInside(element: Element, test: (outer: Element) => boolean): boolean {
  for (let outer = element.parent; outer && 'attribs' in outer; outer = outer.parent) if (test(outer)) return true;
  return false;
}

/** As in a browser, a form has the controls up to its end tag, even if an element around it has closed before that. */
function controlsOf(form: Element, controls: readonly Element[], html: string): Element[] {
  const start = form.startIndex ?? 0;
  const length = html.slice(start).search(/<\/form\b|$/i);
  return controls.filter(({ attribs, startIndex }) => {
    const offset = (startIndex ?? 0) - start;
    return attribs.form === undefined ? offset > 0 && offset < length : attribs.form === form.attribs.id;
  });
}

function isDisabled(control: Element): boolean {
  const isDisabledSet = ({ name, attribs }: Element): boolean => name === 'fieldset' && 'disabled' in attribs;
  return 'disabled' in control.attribs || isInside(control, isDisabledSet);
}

function isHidden({ attribs }: Element): boolean {
  const isStyledAway = /display:\s*none|visibility:\s*hidden/i.test(attribs.style ?? '');
  return isStyledAway || 'hidden' in attribs || attribs['aria-hidden'] === 'true';
}

function typeOf({ name, attribs }: Element): string {
  if (name !== 'input' && name !== 'button') return name;
  return attribs.type?.toLowerCase() || (name === 'button' ? 'submit' : 'text');
}

function controlOf(element: Element): Control {
  const { name = '', autocomplete = '', tabindex } = element.attribs;
  return {
    name,
    type: typeOf(element),
    autocomplete: autocomplete.toLowerCase().split(/\s+/),
    isConcealed: tabindex === '-1' || isHidden(element) || isInside(element, isHidden),
    entries: name ? entriesOf(element, name) : [],
  };
}

function entriesOf(control: Element, name: string): Control['entries'] {
  const { value } = control.attribs;
  switch (typeOf(control)) {
    case 'checkbox':
    case 'radio':
      return 'checked' in control.attribs ? [[name, value ?? 'on']] : [];
    case 'select':
      return chosenIn(control).map((option) => [name, option.attribs.value ?? DomUtils.textContent(option).trim()]);
    case 'textarea':
      return [
        [
          name,
          DomUtils.textContent(control)
            .replace(/^\r?\n/, '')
            .replace(/\r?\n/g, '\r\n'),
        ],
      ];
    case 'image':
      return ['x', 'y'].map((axis) => [`${name}.${axis}`, '0']);
    default:
      return [[name, value ?? '']];
  }
}

function chosenIn(select: Element): Element[] {
  const options = DomUtils.findAll(({ name }) => name === 'option', select);
  const selected = options.filter(({ attribs }) => 'selected' in attribs);
  if ('multiple' in select.attribs) return selected;
  const chosen = selected.at(-1) ?? options.find((option) => !isDisabled(option));
  return chosen && !isDisabled(chosen) ? [chosen] : [];
}
