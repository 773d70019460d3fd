import { readFileSync, statSync } from 'node:fs';
import { ifPresent } from '../../../base/files.ts';
import type { Evidence } from '../../events/evidence.ts';
import { headingOf } from '../evidence.ts';
import { html, type Markup } from './markup.ts';

const LARGEST_IMAGE = 2e6;
/** Images are recognised by their first bytes. SVG is left out, since it can hold a script. */
const IMAGES: [start: RegExp, type: string][] = [
  [/^\x89PNG/, 'png'],
  [/^\xff\xd8\xff/, 'jpeg'],
  [/^GIF8/, 'gif'],
  [/^RIFF....WEBP/s, 'webp'],
];

export function evidenceMarkup(evidence: Evidence): Markup {
  const image = evidence.kind === 'file' && evidence.path && dataUrlOf(evidence.path);
  return html`<details open><summary>${headingOf(evidence)}</summary>${evidence.text && html`<pre>${evidence.text}</pre>`}${image && html`<img alt="${evidence.title}" src="${image}">`}</details>`;
}

function dataUrlOf(path: string): string | undefined {
  const bytes = ifPresent(() => (statSync(path).size <= LARGEST_IMAGE ? readFileSync(path) : undefined));
  const type = IMAGES.find(([start]) => start.test(bytes?.toString('latin1', 0, 12) ?? ''))?.[1];
  return type && `data:image/${type};base64,${bytes?.toString('base64')}`;
}
