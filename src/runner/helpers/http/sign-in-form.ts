// Tells which of a page's forms signs in, and which of its fields is for the user.

import { type Control, type Form, formsIn } from './html-form.ts';

const SIGN_UP_WORDS = /sign[ _-]?up|regist|join|create[ _-](an |your )?account/i;
const USER_WORDS = /user|mail|login/i;
const USER_TYPES = ['text', 'email', 'tel', 'number'];

export interface SignInForm extends Form {
  /** `user` and `password` are the names of the form's two fields. */
  user?: string;
  password: string;
  /** The form may be for new users, or for a new password. */
  isDoubtful: boolean;
}

/**
 * Returns the forms that ask for a password once, likeliest first. A form that asks twice signs up, or changes the
 * password.
 */
export function signInForms(html: string, page: URL): SignInForm[] {
  const forms = formsIn(html, page).flatMap((form): SignInForm[] => {
    const [password, second] = visible(form.controls.filter(({ name, type }) => name && type === 'password'));
    if (!password || second) return [];
    const { autocomplete } = password;
    const mayBeNew = autocomplete.includes('new-password') || SIGN_UP_WORDS.test(form.purpose.replace(/\?\S*/, ''));
    const isDoubtful = mayBeNew && !autocomplete.includes('current-password');
    return [{ ...form, user: userFieldOf(form)?.name, password: password.name, isDoubtful }];
  });
  const doubtOf = ({ isDoubtful, user }: SignInForm): number => Number(isDoubtful) + (user ? 0 : 2);
  return forms.sort((a, b) => doubtOf(a) - doubtOf(b));
}

/** Finds the self-submitting form by which a sign-in service hands the user on to another origin, as in SAML. */
export function handoverForm(html: string, page: URL): Form | undefined {
  if (!html.includes('.submit()')) return undefined;
  const isFilledIn = ({ type }: Control): boolean => type === 'hidden' || type === 'submit';
  return formsIn(html, page).find(
    ({ action, controls }) => action.origin !== page.origin && controls.every(isFilledIn),
  );
}

function userFieldOf({ controls }: Form): Control | undefined {
  const fields = visible(controls.filter(({ name, type }) => name && USER_TYPES.includes(type)));
  return (
    fields.find(({ autocomplete }) => autocomplete.includes('username')) ??
    fields.find(({ name, type }) => type === 'email' || USER_WORDS.test(name)) ??
    fields[0]
  );
}

/** A form in a closed dialog has only concealed fields, and then they all count. */
function visible(controls: Control[]): Control[] {
  const shown = controls.filter(({ isConcealed }) => !isConcealed);
  return shown.length > 0 ? shown : controls;
}
