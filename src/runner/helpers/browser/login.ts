// Signs in through a page's form.

import type { Locator, Page, Request, Response } from 'playwright-core';
import { HelperError } from '../../../base/errors.ts';
import { formsOf } from '../../../base/secrets/forms.ts';
import type { PageCall } from './call.ts';
import { signInControls } from './in-page.ts';
import { open } from './opening.ts';
import { actOn } from './steps.ts';
import { matchesOf } from './targets.ts';
import { frameOf } from './traffic.ts';

const PASSWORD_FIELD = 'input[type=password]';

interface Credentials {
  user: string;
  password: string;
}

interface Form {
  user: Locator;
  password: Locator;
  button?: Locator;
}

export async function login(call: PageCall, address: string, given: Credentials, ms?: number): Promise<void> {
  const { context } = call.tab;
  await open(call, address, ms);
  call.startWait(ms);
  const form = await call.watch(formIn, Boolean);
  if (!form) throw new HelperError(`the page has no fields for a user and a password ${call.waited}`);
  const { password, button } = await filled(call, form, given);

  const answers: Response[] = [];
  const keep = (response: Response): void => void answers.push(response);
  const rejection = (): Response | undefined => rejectionAmong(answers, given.password);
  const asksAgain = async (page: Page): Promise<boolean> =>
    !rejection() && (await matchesOf(page, PASSWORD_FIELD, { onlyVisible: true })).length > 0;
  context.on('response', keep);
  try {
    if (button) await actOn(call, button, (element, limit) => element.click(limit));
    else await actOn(call, password, (field, limit) => field.press('Enter', limit));
    call.startWait(ms);
    if (await call.watchWhenQuiet(asksAgain, (does) => !does))
      throw new HelperError(`the page still asks for a password ${call.waited}`);
  } catch (error) {
    // Chromium shows a page of its own for an error that has no body.
    if (!rejection()) throw error;
  } finally {
    context.off('response', keep);
  }
  const cause = rejection();
  if (cause) throw new HelperError(`the sign-in failed, since ${cause.url()} answered ${cause.status()}`);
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
async function filled(call: PageCall, first: Form, given: Credentials): Promise<Form> {
  const current = async (): Promise<Form> => (await call.ask(formIn)) ?? first;
  call.startWait();
  await actOn(call, first.user, (field, limit) => field.fill(given.user, limit));
  await actOn(call, (await current()).password, (field, limit) => field.fill(given.password, limit));
  return current();
}

/**
 * Finds an error in the answer to the password, or in a page that follows it. That page need not exist. Where a script
 * has hashed the password, the first post is taken for it.
 */
function rejectionAmong(answers: readonly Response[], password: string): Response | undefined {
  const forms = [...formsOf(password)];
  const posts = answers.filter((answer) => answer.request().method() !== 'GET');
  const own = posts.findLast((post) => forms.some((form) => post.request().postData()?.includes(form))) ?? posts[0];
  return answers.find(
    (answer) => answer.status() >= 400 && (answer === own || (isForPage(answer.request()) && answer.status() !== 404)),
  );
}

function isForPage(request: Request): boolean {
  return request.isNavigationRequest() && !frameOf(request)?.parentFrame();
}
