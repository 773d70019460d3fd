// Signs in through a page's form.

import type { Locator, Page, Response } from 'playwright-core';
import { HelperError } from '../../../base/errors.ts';
import type { PageCall } from './call.ts';
import { signInControls } from './in-page.ts';
import { open } from './opening.ts';
import { actOn } from './steps.ts';
import { matchesOf } from './targets.ts';
import { pageLoadedBy } from './traffic.ts';

const PASSWORD_FIELD = 'input[type=password]';

interface Credentials {
  user: string;
  password: string;
}

export async function login(call: PageCall, address: string, given: Credentials, ms?: number): Promise<void> {
  const { traffic } = call.tab;
  await open(call, address, ms);
  call.startWait(ms);
  const form = await call.watch(formIn, Boolean);
  if (!form) throw new HelperError(`the page has no fields for a user and a password ${call.waited}`);
  let rejection: Response | undefined;
  const refusals: Response[] = [];
  traffic.onErrorStatus = (response): void => {
    if (isRejection(response)) rejection ??= response;
    else if (response.request().method() === 'POST') refusals.push(response);
  };
  try {
    await submit(call, form, given);
    call.startWait(ms);
    const look = (page: Page): Promise<unknown[]> | [] =>
      rejection ? [] : matchesOf(page, PASSWORD_FIELD, { onlyVisible: true });
    const left = await call
      .watchAbsence(
        async (page) => look(page),
        (fields) => fields.length === 0,
      )
      // Chromium shows a page of its own for an error that has no body.
      .catch((error: unknown) => (rejection ? [] : Promise.reject(error)));
    const cause = rejection ?? (left.length > 0 ? refusals[0] : undefined);
    if (cause) throw new HelperError(`the sign-in failed, since ${cause.url()} answered ${cause.status()}`);
    if (left.length > 0) throw new HelperError(`the page still asks for a password ${call.waited}`);
  } finally {
    traffic.onErrorStatus = undefined;
  }
}

interface Form {
  user: Locator;
  password: Locator;
  button?: Locator;
}

async function formIn(page: Page): Promise<Form | undefined> {
  const [match] = await matchesOf(page, PASSWORD_FIELD, { onlyVisible: true });
  if (!match) return undefined;
  const controls = match.frame.locator('input, button').filter({ visible: true });
  const { user, password, button } = await controls.evaluateAll(signInControls);
  if (user < 0 || password < 0) return undefined;
  return {
    user: controls.nth(user),
    password: controls.nth(password),
    button: button < 0 ? undefined : controls.nth(button),
  };
}

/** Typing may bring up other controls, such as a button that shows the password. So the form is read anew each time. */
async function submit(call: PageCall, first: Form, given: Credentials): Promise<void> {
  const current = async (): Promise<Form> => (await call.ask(formIn)) ?? first;
  call.startWait();
  await actOn(call, first.user, (field, limit) => field.fill(given.user, limit));
  await actOn(call, (await current()).password, (field, limit) => field.fill(given.password, limit));
  const { password, button } = await current();
  if (button) await actOn(call, button, (element, limit) => element.click(limit));
  else await actOn(call, password, (field, limit) => field.press('Enter', limit));
}

/** The page that a sign-in leads to need not exist, and one of its pictures or widgets may fail. */
function isRejection(response: Response): boolean {
  const request = response.request();
  const isPosted = request.method() === 'POST';
  if (pageLoadedBy(request)) return isPosted || response.status() !== 404;
  return isPosted && response.status() >= 500;
}
