// These functions run inside the page. Each is sent there as its own source, so it may use nothing from outside itself.
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

/** CSS can change the case of a text, so a check accepts it as it is written or as it is shown. */
export interface SeenText {
  written: string;
  /** The invisible separator U+2063 marks where a box touches the one before it. */
  shown: string;
}

export type TextOfFrame = [element: unknown, text: SeenText];

/** The text of a closed shadow root is on the screen like any other. */
export function openShadowRoots(): void {
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options: ShadowRootInit): ShadowRoot {
    return attachShadow.call(this, { ...options, mode: 'open' });
  };
}

export function nextTask(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}

/** A hidden page draws no frames, so there is a time limit too. */
export function nextFrame(): Promise<unknown> {
  return new Promise((resolve) => {
    const limit = setTimeout(resolve, 100);
    requestAnimationFrame(() => {
      clearTimeout(limit);
      setTimeout(resolve);
    });
  });
}

/** A document that has only begun to load has no root yet. */
export function rootElements(): Element[] {
  return [...document.querySelectorAll(':root')];
}

/** Returns the text that a person can see in each of these elements. `frames` has the texts of the frames in them. */
export function seenTexts(roots: Element[], frames: TextOfFrame[]): SeenText[] {
  const inFrames = new Map(frames);
  let seen: SeenText;

  const add = (text: string, style?: CSSStyleDeclaration): void => {
    const change = style?.textTransform;
    seen.written += text;
    if (change === 'uppercase') seen.shown += text.toUpperCase();
    else if (change === 'lowercase') seen.shown += text.toLowerCase();
    else if (change === 'capitalize') seen.shown += text.replace(/(?<![\p{L}'’])\p{L}/gu, (one) => one.toUpperCase());
    else seen.shown += text;
  };

  const addGenerated = (element: Element, place: string): void => {
    const style = getComputedStyle(element, place);
    if (!style.content.includes('"') || style.display === 'none' || style.visibility !== 'visible') return;
    // What follows a slash is for screen readers, and the private characters are icons.
    const drawn = style.content.replace(/url\(".*?"\)| \/ ".*/g, '');
    for (const [, text = ''] of drawn.matchAll(/"((?:[^"\\]|\\.)*)"/g))
      add(text.replace(/\\a ?|[\ue000-\uf8ff]/g, ' ').replace(/\\(.)/g, '$1'), style);
  };

  const textOfField = (element: Element): string | undefined => {
    if (element instanceof HTMLSelectElement) {
      const options = element.multiple || element.size > 1 ? element.options : element.selectedOptions;
      return Array.from(options, ({ label }) => label).join('\n');
    }
    if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) return undefined;
    if (element instanceof HTMLInputElement && element.files)
      return Array.from(element.files, ({ name }) => name).join(' ');
    if (/^(checkbox|radio|range|color|image)$/.test(element.type)) return '';
    return element.type === 'password' && element.value ? '' : element.value || element.placeholder;
  };

  const childrenOf = (element: Element): Iterable<Node> => {
    if (element instanceof HTMLDetailsElement && !element.open) return element.querySelectorAll(':scope > summary');
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length > 0 ? assigned : (element.shadowRoot ?? element).childNodes;
  };

  /** A box of no size hides what it clips. That is how pages fold a panel, or keep a text for screen readers. */
  const clipsAll = (element: Element, style: CSSStyleDeclaration): boolean => {
    if (style.overflow === 'visible' || /^(inline|contents)$/.test(style.display)) return false;
    const { width, height } = element.getBoundingClientRect();
    return element !== document.body && element !== document.documentElement && Math.min(width, height) <= 1;
  };

  /** No scrolling leads to a closed drawer, or to a text that stands far to the left for screen readers. */
  const isOffThePage = (element: Element, { position, direction }: CSSStyleDeclaration): boolean => {
    if (!/absolute|fixed/.test(position)) return false;
    const { left, right, width } = element.getBoundingClientRect();
    if (position === 'fixed') return width > 0 && (right <= 0 || left >= innerWidth);
    const holder = (element as HTMLElement).offsetParent;
    const scrolled = scrollX + (holder?.scrollLeft ?? 0) + (holder?.parentElement?.scrollLeft ?? 0);
    return width > 0 && direction === 'ltr' && right + scrolled <= 0;
  };

  const isHiddenBy = (element: Element, style: CSSStyleDeclaration, isOuterHidden: boolean): boolean =>
    (isOuterHidden && !/absolute|fixed/.test(style.position)) || clipsAll(element, style);

  const isInHiddenPart = ({ parentElement: outer }: Element): boolean => {
    if (!outer) return false;
    const style = getComputedStyle(outer);
    return isOffThePage(outer, style) || isHiddenBy(outer, style, isInHiddenPart(outer));
  };

  /** Two boxes that touch on one line read as one word, as a currency sign and its number may. */
  const touchesSibling = (element: Element): boolean => {
    const before = element.previousElementSibling?.getBoundingClientRect();
    const { left, top, bottom } = element.getBoundingClientRect();
    return before !== undefined && Math.abs(left - before.right) < 2 && top < before.bottom && bottom > before.top;
  };

  const visit = (element: Element, isInClip: boolean): void => {
    const style = getComputedStyle(element);
    if (style.display === 'none' || style.opacity === '0' || style.contentVisibility === 'hidden') return;
    if (element.matches('noscript, canvas, video, audio, title, desc, defs, style, script')) return;
    if (isOffThePage(element, style)) return;
    const isClipped = isHiddenBy(element, style, isInClip);
    const isShown = style.visibility === 'visible' && !isClipped;
    const isInLine = /^(inline|contents)/.test(style.display) && element.localName !== 'br';
    const edge = isInLine ? '' : style.display === 'table-cell' ? ' ' : '\n';
    const [frame, field] = [inFrames.get(element), textOfField(element)];
    add(edge);
    if (edge === '\n' && touchesSibling(element)) seen.shown += '\u2063';
    if (frame && isShown)
      seen = { written: `${seen.written}\n${frame.written}`, shown: `${seen.shown}\n${frame.shown}` };
    else if (field !== undefined) add(isShown ? ` ${field} ` : '', style);
    else if (element.localName !== 'iframe') {
      if (isShown) addGenerated(element, '::before');
      for (const child of childrenOf(element)) {
        if (child instanceof Element) visit(child, isClipped);
        else if (child instanceof Text && isShown)
          add(style.whiteSpace.startsWith('pre') ? child.data : child.data.replace(/\s+/g, ' '), style);
      }
      if (isShown) addGenerated(element, '::after');
    }
    add(edge);
  };

  return roots.map((root) => {
    seen = { written: '', shown: '' };
    const isBoxless = getComputedStyle(root).display === 'contents';
    if (isBoxless || root.checkVisibility({ opacityProperty: true })) visit(root, isInHiddenPart(root));
    return seen;
  });
}

/** Returns a field's value, and after it any other name for that value. A box that can be ticked is `on` or `off`. */
export function valuesOfField(element: Element): string[] {
  const field = element instanceof HTMLLabelElement ? element.control : element;
  if (field instanceof HTMLSelectElement) return [field.value, field.selectedOptions[0]?.label ?? ''];
  if (field instanceof HTMLInputElement && /^(checkbox|radio)$/.test(field.type)) return [field.checked ? 'on' : 'off'];
  if (field?.hasAttribute('aria-checked')) return [field.ariaChecked === 'true' ? 'on' : 'off'];
  if (field && 'value' in field && typeof field.value === 'string') return [field.value];
  // biome-ignore lint/performance/useDomNodeTextContent: only innerText has an editor's line breaks
  return field instanceof HTMLElement && field.isContentEditable ? [field.innerText.replace(/\n$/, '')] : [];
}

export function isInputOfType(element: Element, type: string): boolean {
  const field = element instanceof HTMLLabelElement ? element.control : element;
  return field instanceof HTMLInputElement && field.type === type;
}

/** Many pages hide a box and draw its label in its place. Returns that label, if a click cannot reach the box. */
export function labelInPlaceOf(box: Element): Element | undefined {
  if (!(box instanceof HTMLInputElement)) return undefined;
  box.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  const { left, top, width, height } = box.getBoundingClientRect();
  const hit = (box.getRootNode() as Document).elementFromPoint(left + width / 2, top + height / 2);
  return hit === box ? undefined : [...(box.labels ?? [])].find((label) => label.checkVisibility());
}

export function optionLabels(element: Element): string[] {
  return element instanceof HTMLSelectElement ? Array.from(element.options, ({ label }) => label) : [];
}

/** Gives these fields other values, without telling the page's scripts, and returns the values that they had. */
export function swapValues(fields: Element[], values: string[] | undefined): string[] {
  const { set } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value') as PropertyDescriptor;
  return fields.map((field, at) => {
    const { value } = field as HTMLInputElement;
    set?.call(field, values ? (values[at] ?? '') : value && '***');
    return value;
  });
}

/** Returns the text that stands directly in each element, and not in its children. */
export function ownTexts(elements: Element[]): string[] {
  return elements.map((element) => {
    const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
    if (isField) return element.type === 'password' || element.type === 'hidden' ? '' : element.value;
    if (element.matches('script, style')) return '';
    return Array.from(element.childNodes, (child) => (child instanceof Text ? child.data : '')).join('');
  });
}

export function startTags(elements: Element[]): string[] {
  return elements.map((element) => {
    const named = ['id', 'name', 'class', 'href'].filter((name) => element.getAttribute(name));
    const attributes = named.map((name) => ` ${name}="${element.getAttribute(name)}"`);
    return `<${element.localName}${attributes.join('')}>${element.textContent?.trim().replace(/\s+/g, ' ')}`;
  });
}
