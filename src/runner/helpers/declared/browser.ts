// These helpers drive a browser by calling agent-browser.

import type { Trait } from '../../../project/vocabulary/helpers.ts';
import type { Declaration } from '../core/declare.ts';
import { inBash } from '../core/declare.ts';
import type { Parameters } from '../core/parameters.ts';
import { TEXT, withDefault } from '../core/parameters.ts';

const MILLISECONDS = withDefault(TEXT, '8000');

function step(
  name: `warden_browser_${string}`,
  parameters: Parameters,
  summary: string,
  traits?: Trait[],
): Declaration {
  return inBash({ name, parameters, summary, traits, label: 'needs-server', tools: ['agent-browser'] });
}

export const BROWSER_HELPERS: Declaration[] = [
  step(
    'warden_browser_open',
    { url: TEXT, selector: withDefault(TEXT, 'body'), wait: MILLISECONDS },
    'Succeeds if the page gets that selector within that many milliseconds',
    ['waits'],
  ),
  step(
    'warden_browser_login',
    { url: TEXT, user: TEXT, password: TEXT, wait: MILLISECONDS },
    'Submits the form, and succeeds once its password field has gone',
    ['waits'],
  ),
  step('warden_browser_wait', { selector: TEXT, wait: MILLISECONDS }, 'Succeeds once the selector appears', ['waits']),
  step('warden_browser_fill', { selector: TEXT, text: TEXT }, 'Puts the text in a field'),
  step('warden_browser_click', { selector: TEXT }, 'Clicks it'),
  step('warden_browser_query_exists', { selector: TEXT }, 'Succeeds if the page has it now'),
  step('warden_browser_text_exists', { text: TEXT }, 'Succeeds if the page has it now'),
  step('warden_browser_eval_true', { expression: TEXT }, 'Succeeds if the value is `true` itself'),
];
