// A step does what a person does to the page. It waits until its target can be used, and for the page that it loads.

import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Locator } from 'playwright-core';
import { HelperError } from '../../../base/errors.ts';
import { type Bytes, fromBytes, listSome } from '../../../base/text.ts';
import { causeOf, isTimeout, obstacleOf } from '../../../machine/browser/errors.ts';
import type { PageCall } from './call.ts';
import { isInputOfType, labelInPlaceOf, optionLabels } from './in-page.ts';
import { matchesOf, theOne, totalOf, whyNotOne } from './targets.ts';
import { within } from './time-limit.ts';

/** This is Playwright's own limit. */
const LARGEST_UPLOAD_MB = 50;
/** An action gets this long even if its target came at the end of the wait. */
const SHORTEST_ACTION_MS = 1000;

type Action = (element: Locator, limit: { timeout: number }) => Promise<unknown>;

export async function waitFor(call: PageCall, target: string, ms?: number): Promise<void> {
  call.startWait(ms);
  const matches = await call.watch((page) => matchesOf(page, target), totalOf);
  if (matches.length === 0) throw new HelperError(await whyNotOne(call, target, matches));
}

export function click(call: PageCall, target: string): Promise<void> {
  return act(call, target, (element, limit) => element.click(limit));
}

export function hover(call: PageCall, target: string): Promise<void> {
  return act(call, target, (element, limit) => element.hover(limit));
}

export function fill(call: PageCall, target: string, text: string): Promise<void> {
  const { masker } = call.http.context.parts.environment;
  return act(call, target, async (element, limit) => {
    // The attribute is quicker to read. A label has none, and may stand for a password field.
    const type = await element.getAttribute('type', limit);
    const mayBeLabel = type === null && !/^textbox\b/.test(target);
    const isSecret = mayBeLabel
      ? await element.evaluate(isInputOfType, 'password', limit)
      : /^password$/i.test(type ?? '');
    if (isSecret) masker.add(text);
    await element.fill(text, limit);
  });
}

export async function select(call: PageCall, target: string, option: string): Promise<void> {
  await act(
    call,
    target,
    async (element, limit) => {
      await element.selectOption(option, limit).catch(async (error: unknown) => {
        if (!isTimeout(error) || obstacleOf(error)) throw error;
        const labels = await call.ask(() => element.evaluate(optionLabels));
        throw new HelperError(`it has no option '${option}' that can be chosen, of ${listSome(labels, 20) || 'none'}`);
      });
    },
    true,
  );
}

/** Playwright's own `check` fails if the tick removes its row, or loads another page. */
export function tick(call: PageCall, target: string, isOn: boolean): Promise<void> {
  return act(call, target, async (element, limit) => {
    const box = await element.elementHandle(limit);
    if (!box || (await box.isChecked()) === isOn) return;
    if (!isOn && (await box.evaluate(isInputOfType, 'radio')))
      throw new HelperError('a radio button goes off only when another is ticked');
    const label = (await box.evaluateHandle(labelInPlaceOf)).asElement();
    await (label ?? element).click(limit);
    const hasChanged = async (): Promise<boolean> => (await box.isChecked().catch(() => isOn)) === isOn;
    if (!(await call.watch(hasChanged, Boolean)))
      throw new HelperError(`it was clicked, and is still ${isOn ? 'off' : 'on'} ${call.waited}`);
  });
}

export async function press(call: PageCall, key: string, target: string | undefined): Promise<void> {
  if (target !== undefined) return act(call, target, (element, limit) => element.press(key, limit));
  const page = await call.ask(async (front) => front);
  await within(call.usualMs, page.keyboard.press(key)).catch((error: unknown) => {
    if (!page.isClosed()) throw error;
  });
  await call.afterAction(true);
}

/** The target may also be a button that asks for a file. */
export async function upload(call: PageCall, target: string, name: Bytes): Promise<void> {
  const { files } = call.http;
  if (files.trying('read', name, (path) => statSync(path).size) >= LARGEST_UPLOAD_MB * 2 ** 20)
    throw new HelperError(`${fromBytes(name)} is over the limit of ${LARGEST_UPLOAD_MB} MB`);
  // Playwright takes the type from the name.
  const file = { name: basename(fromBytes(name)), mimeType: '', buffer: Buffer.from(files.read(name), 'latin1') };
  await act(
    call,
    target,
    async (element, limit) => {
      if (await element.evaluate(isInputOfType, 'file', limit)) return element.setInputFiles(file, limit);
      const asked = element.page().waitForEvent('filechooser', limit);
      const [chooser] = await Promise.all([asked.catch(() => undefined), element.click(limit)]);
      if (!chooser) throw new HelperError('it is no field for a file, and a click on it asked for none');
      await chooser.setFiles(file, limit);
    },
    true,
  );
}

async function act(call: PageCall, target: string, action: Action, mayLeaveUnseen: boolean = false): Promise<void> {
  const element = await theOne(call, target);
  await actOn(call, element, action, mayLeaveUnseen).catch(async (error: unknown) => {
    if (!/strict mode violation/.test(causeOf(error))) throw error;
    throw new HelperError(await whyNotOne(call, target, await call.ask((page) => matchesOf(page, target))));
  });
}

export async function actOn(
  call: PageCall,
  element: Locator,
  action: Action,
  mayLeaveUnseen: boolean = false,
): Promise<void> {
  await action(element, { timeout: Math.max(call.msLeft, SHORTEST_ACTION_MS) }).catch((error: unknown) => {
    // A button may close its own window.
    if (element.page().isClosed() && call.tab.front) return;
    if (!isTimeout(error)) throw error;
    const isLoading = /scheduled navigations/.test(String(error));
    const obstacle = isLoading ? 'the page that it leads to had not come' : (obstacleOf(error) ?? 'it had gone again');
    throw new HelperError(`${call.waited}, ${obstacle}`);
  });
  await call.afterAction(mayLeaveUnseen);
}
