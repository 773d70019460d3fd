// A step does what a person does to the page. It waits until its target can be used, and for the page that it loads.

import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Locator } from 'playwright-core';
import { HelperError } from '../../../base/errors.ts';
import { type Bytes, fromBytes, listSome } from '../../../base/text.ts';
import { causeOf, isTimeout, obstacleOf } from '../../../machine/browser/errors.ts';
import type { PageCall } from './call.ts';
import { isInputOfType, optionLabels } from './in-page.ts';
import { matchesOf, theOne, totalOf, whyNotOne } from './targets.ts';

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

export function fill(call: PageCall, target: string, text: string): Promise<void> {
  const { masker } = call.http.context.parts.environment;
  return act(call, target, async (element, limit) => {
    const learning = element
      .evaluate(isInputOfType, 'password', limit)
      .then((isSecret) => isSecret && masker.add(text));
    await Promise.all([learning, element.fill(text, limit)]);
  });
}

export async function select(call: PageCall, target: string, option: string): Promise<void> {
  await act(call, target, async (element, limit) => {
    await element.selectOption(option, limit).catch(async (error: unknown) => {
      if (!isTimeout(error) || obstacleOf(error)) throw error;
      const labels = await call.ask(() => element.evaluate(optionLabels));
      throw new HelperError(`it has no option '${option}' that can be chosen, of ${listSome(labels, 20) || 'none'}`);
    });
  });
  await call.settled();
}

export async function tick(call: PageCall, target: string, isOn: boolean): Promise<void> {
  // Playwright's own `check` reads the box again afterwards, and fails if the tick has removed its row.
  await act(call, target, async (element, limit) => {
    if ((await element.isChecked(limit)) === isOn) return;
    if (!isOn && (await element.evaluate(isInputOfType, 'radio', limit)))
      throw new HelperError('a radio button goes off only when another is ticked');
    await element.click(limit);
  });
}

export async function press(call: PageCall, key: string, target: string | undefined): Promise<void> {
  if (target !== undefined) return act(call, target, (element, limit) => element.press(key, limit));
  await call.ask((page) => page.keyboard.press(key));
  await call.settled();
}

/** The target may also be a button that asks for a file. */
export async function upload(call: PageCall, target: string, name: Bytes): Promise<void> {
  const { files } = call.http;
  if (files.trying('read', name, (path) => statSync(path).size) >= LARGEST_UPLOAD_MB * 2 ** 20)
    throw new HelperError(`${fromBytes(name)} is over the limit of ${LARGEST_UPLOAD_MB} MB`);
  // Playwright takes the type from the name.
  const file = { name: basename(fromBytes(name)), mimeType: '', buffer: Buffer.from(files.read(name), 'latin1') };
  await act(call, target, async (element, limit) => {
    if (await element.evaluate(isInputOfType, 'file', limit)) return element.setInputFiles(file, limit);
    const asked = element.page().waitForEvent('filechooser', limit);
    const [chooser] = await Promise.all([asked.catch(() => undefined), element.click(limit)]);
    if (!chooser) throw new HelperError('it is no field for a file, and a click on it asked for none');
    await chooser.setFiles(file, limit);
  });
  await call.settled();
}

async function act(call: PageCall, target: string, action: Action): Promise<void> {
  const element = await theOne(call, target);
  await actOn(call, element, action).catch(async (error: unknown) => {
    if (!/strict mode violation/.test(causeOf(error))) throw error;
    throw new HelperError(await whyNotOne(call, target, await call.ask((page) => matchesOf(page, target))));
  });
}

export async function actOn(call: PageCall, element: Locator, action: Action): Promise<void> {
  await action(element, { timeout: Math.max(call.msLeft, SHORTEST_ACTION_MS) }).catch((error: unknown) => {
    // A button may close its own window.
    if (element.page().isClosed() && call.tab.front) return;
    if (!isTimeout(error)) throw error;
    const isLoading = /scheduled navigations/.test(String(error));
    const obstacle = isLoading ? 'the page that it leads to had not come' : (obstacleOf(error) ?? 'it had gone again');
    throw new HelperError(`${call.waited}, ${obstacle}`);
  });
  call.startWait();
  await call.loaded();
}
