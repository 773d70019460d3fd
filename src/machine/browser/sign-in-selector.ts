// Teaches Playwright the selectors `sign-in=user`, `sign-in=password` and `sign-in=button`. The page may also have a form
// to sign up or to search, and typing may bring up new controls, so each use looks afresh.
/// <reference lib="dom" />

/** This runs inside the page, so it may use nothing from outside itself. */
export function signInEngine(): { queryAll(root: ParentNode, part: string): Element[] } {
  const controlsIn = (root: ParentNode): HTMLInputElement[] =>
    [...root.querySelectorAll('*')].flatMap((element) => {
      if (element.shadowRoot) return controlsIn(element.shadowRoot);
      const isShown = element.matches('input, button') && element.checkVisibility({ visibilityProperty: true });
      return isShown ? (element as HTMLInputElement) : [];
    });

  function queryAll(root: ParentNode, part: string): Element[] {
    const all = controlsIn(root);
    const passwords = all.filter(({ type }) => type === 'password');
    const doubtOf = ({ form, autocomplete }: HTMLInputElement): number =>
      Number(autocomplete === 'new-password') +
      Number(/sign[ _-]?up|regist/i.test(`${form?.getAttribute('action')} ${form?.getAttribute('id')}`)) +
      passwords.filter((other) => other.form === form).length;
    const [password] = passwords.toSorted((a, b) => doubtOf(a) - doubtOf(b));
    if (!password) return [];
    const inForm = all.filter(({ form }) => form === password.form);
    const fields = inForm.filter(({ type }) => /^(text|email|tel)$/.test(type));
    const user =
      fields.find(({ autocomplete }) => autocomplete.includes('username')) ??
      fields.find(({ type, name }) => type === 'email' || /user|mail|login/i.test(name)) ??
      fields.findLast((field) => all.indexOf(field) < all.indexOf(password));
    const button = password.form && inForm.find((control) => control.getAttribute('type') === 'submit');
    const found = { user, password, button }[part];
    return found ? [found] : [];
  }

  return { queryAll };
}
