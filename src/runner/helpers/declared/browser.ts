// These helpers drive the browser, and check its page.

import { UsageError } from '../../../base/errors.ts';
import type { PageCall } from '../browser/call.ts';
import * as checks from '../browser/checks.ts';
import { type Outcome, runCheck, runStep } from '../browser/client.ts';
import { login } from '../browser/login.ts';
import { open } from '../browser/opening.ts';
import * as questions from '../browser/questions.ts';
import * as steps from '../browser/steps.ts';
import type { Declaration, Finding } from '../core/declare.ts';
import { check, command } from '../core/declare.ts';
import type { Arguments, Parameter, Parameters } from '../core/parameters.ts';
import { BYTES, checked, oneOf, optional, REGEX, TEXT, VALUE, WHOLE_NUMBER } from '../core/parameters.ts';
import { PAGE } from '../core/shell-facts.ts';

const COMMON = { shell: PAGE, label: 'needs-server', traits: ['browses'] } as const;
const MILLISECONDS = checked(optional(TEXT), (word) => {
  if (word && !/^\d{1,9}$/.test(word)) throw new UsageError(`the wait is a number of milliseconds, not '${word}'`);
  return word ? Number(word) : undefined;
});
const SOME_TEXT = checked(VALUE, (text) => {
  if (!text.trim()) throw new UsageError('the text to look for is empty, and every page has that');
  return text;
});

interface Helper<Declared extends Parameters, Result> {
  name: `warden_${string}`;
  parameters: Declared;
  summary: string;
  run(args: Arguments<Declared>, call: PageCall): Promise<Result>;
}

function step<Declared extends Parameters>({ run, ...rest }: Helper<Declared, Outcome>): Declaration {
  return command({ ...rest, ...COMMON, run: (args, from) => runStep(from, (call) => run(args, call), false) });
}

/** A question fails for a "no". So any error of its own ends the plan, where it might be taken for that answer. */
function question<Declared extends Parameters>({ run, ...rest }: Helper<Declared, boolean>): Declaration {
  return command({ ...rest, ...COMMON, run: (args, from) => runStep(from, (call) => run(args, call), true) });
}

function pageCheck<Declared extends Parameters & { id: Parameter<string> }>({
  run,
  ...rest
}: Helper<Declared, Finding>): Declaration {
  return check<Declared>({
    ...rest,
    ...COMMON,
    find: (args, from) => runCheck(from, (call) => run(args, call).finally(() => checks.requireGoodPage(call))),
  });
}

const STEPS: Declaration[] = [
  step({
    name: 'warden_browser_open',
    parameters: { url: TEXT, target: optional(TEXT), ms: MILLISECONDS },
    summary: 'Opens an address or a path, and waits for the target. It fails on a 5xx',
    async run({ url, target, ms }, call) {
      await open(call, url, ms);
      if (target) await steps.waitFor(call, target, ms);
    },
  }),
  step({
    name: 'warden_browser_login',
    parameters: { url: TEXT, user: TEXT, password: TEXT, ms: MILLISECONDS },
    summary: "Sends the page's sign-in form, and succeeds once its password field has gone",
    run({ url, user, password, ms }, call) {
      call.http.context.parts.environment.masker.add(password);
      return login(call, url, { user, password }, ms);
    },
  }),
  step({
    name: 'warden_browser_wait',
    parameters: { target: TEXT, ms: MILLISECONDS },
    summary: 'Succeeds once the page has the target',
    run: ({ target, ms }, call) => steps.waitFor(call, target, ms),
  }),
  step({
    name: 'warden_browser_click',
    parameters: { target: TEXT },
    summary: 'Clicks the target',
    run: ({ target }, call) => steps.click(call, target),
  }),
  step({
    name: 'warden_browser_hover',
    parameters: { target: TEXT },
    summary: 'Moves the mouse over the target',
    run: ({ target }, call) => steps.hover(call, target),
  }),
  step({
    name: 'warden_browser_fill',
    parameters: { target: TEXT, text: TEXT },
    summary: "Replaces a field's text",
    run: ({ target, text }, call) => steps.fill(call, target, text),
  }),
  step({
    name: 'warden_browser_select',
    parameters: { target: TEXT, option: TEXT },
    summary: 'Chooses an option by its label or its value',
    run: ({ target, option }, call) => steps.select(call, target, option),
  }),
  step({
    name: 'warden_browser_tick',
    parameters: { target: TEXT, state: optional(oneOf('on', 'off')) },
    summary: 'Ticks a box or a radio button. With `off`, it clears the box',
    run: ({ target, state }, call) => steps.tick(call, target, state !== 'off'),
  }),
  step({
    name: 'warden_browser_press',
    parameters: { key: TEXT, target: optional(TEXT) },
    summary: 'Presses a key, such as `Enter` or `Control+a`, in the target or where the focus is',
    run: ({ key, target }, call) => steps.press(call, key, target),
  }),
  step({
    name: 'warden_browser_upload',
    parameters: { target: TEXT, file: BYTES },
    summary: 'Gives a file to a field, or to a button that asks for one',
    run: ({ target, file }, call) => steps.upload(call, target, file),
  }),
  step({
    name: 'warden_browser_dialog',
    parameters: { answer: oneOf('accept', 'dismiss') },
    summary: 'Sets the answer to later questions such as `confirm`. At first it is `accept`',
    async run({ answer }, { pages }) {
      pages.dialogAnswer = answer;
    },
  }),
  step({
    name: 'warden_browser_text',
    parameters: { target: TEXT },
    summary: 'Prints the text that the target shows',
    run: ({ target }, call) => questions.textOf(call, target),
  }),
  step({
    name: 'warden_browser_eval',
    parameters: { expression: TEXT },
    summary: 'Prints the value of some JavaScript: a string as it is, and any other value as JSON',
    async run({ expression }, call) {
      const value = await questions.evaluate(call, expression);
      return typeof value === 'string' ? value : JSON.stringify(value);
    },
  }),
];

const QUESTIONS: Declaration[] = [
  question({
    name: 'warden_browser_query_exists',
    parameters: { target: TEXT },
    summary: 'Succeeds if the page has the target now',
    run: ({ target }, call) => questions.hasTarget(call, target),
  }),
  question({
    name: 'warden_browser_text_exists',
    parameters: { text: TEXT },
    summary: 'Succeeds if the page shows the text now',
    run: ({ text }, call) => questions.hasText(call, text),
  }),
  question({
    name: 'warden_browser_eval_true',
    parameters: { expression: TEXT },
    summary: 'Succeeds if the value of some JavaScript is `true` itself',
    run: async ({ expression }, call) => (await questions.evaluate(call, expression)) === true,
  }),
];

const CHECKS: Declaration[] = [
  pageCheck({
    name: 'warden_page_has',
    parameters: { id: TEXT, text: SOME_TEXT, target: optional(TEXT) },
    summary: 'The page, or the target, shows this text',
    run: ({ text, target }, call) => checks.has(call, text, target),
  }),
  pageCheck({
    name: 'warden_page_lacks',
    parameters: { id: TEXT, text: SOME_TEXT, target: optional(TEXT) },
    summary: 'The page, or the target, is there and does not show this text',
    run: ({ text, target }, call) => checks.lacks(call, text, target),
  }),
  pageCheck({
    name: 'warden_page_count',
    parameters: { id: TEXT, n: WHOLE_NUMBER, target: TEXT },
    summary: 'This many visible elements match the target',
    run: ({ n, target }, call) => checks.count(call, n, target),
  }),
  pageCheck({
    name: 'warden_page_value',
    parameters: { id: TEXT, expected: VALUE, target: TEXT },
    summary: "A field has this value. A list may have it as its option's label, and a box is `on` or `off`",
    run: ({ expected, target }, call) => checks.value(call, expected, target),
  }),
  pageCheck({
    name: 'warden_page_url',
    parameters: { id: TEXT, regex: REGEX },
    summary: "The page's address matches this regular expression",
    run: ({ regex }, call) => checks.url(call, regex),
  }),
];

export const BROWSER_HELPERS: Declaration[] = [...STEPS, ...QUESTIONS, ...CHECKS];
