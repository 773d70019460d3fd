import { decodeHTMLAttribute } from 'entities/decode';

const INSIDE_TAG = /(?:"[^"]*"|'[^']*'|[^'">])*/.source;
const FORM = new RegExp(`<form\\b(${INSIDE_TAG})>(.*?)(?:</form\\s*>|$)`, 'gis');
const CONTROL = new RegExp(`<(input|button)\\b(${INSIDE_TAG})>`, 'gi');
const ATTRIBUTE = /([^\s="'/]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?/g;

export interface SignInForm {
  action: string;
  /** The names of its two fields. */
  user?: string;
  password: string;
  /** What a browser would send beside those: the hidden fields, the boxes that are ticked, and the first button. */
  others: [name: string, value: string][];
}

/** The page's forms that ask for a password. Those that ask for it twice sign up or change it, and are left out. */
export function signInForms(html: string): SignInForm[] {
  const page = html.replace(/<!--.*?-->|<(script|template)\b.*?<\/\1\s*>/gis, '');
  return Array.from(page.matchAll(FORM)).flatMap(([, tag = '', inside = '']) => {
    const controls = Array.from(inside.matchAll(CONTROL), ([, element = '', text = '']) => {
      const {
        type = /button/i.test(element) ? 'submit' : 'text',
        name = '',
        value,
        checked,
        disabled,
      } = attributesOf(text);
      return {
        type: type.toLowerCase(),
        name: disabled === undefined ? name : '',
        value,
        isChecked: checked !== undefined,
      };
    });
    const named = controls.filter(({ name }) => name);
    const [password, second] = named.filter(({ type }) => type === 'password');
    if (!password || second) return [];
    const button = controls.find(({ type }) => type === 'submit');
    const sent = named.filter((one) => one.type === 'hidden' || one.isChecked || one === button);
    return {
      action: attributesOf(tag).action ?? '',
      user: named.find(({ type }) => /^(text|email|tel)$/.test(type))?.name,
      password: password.name,
      others: sent.map(({ name, value, isChecked }): [string, string] => [name, value ?? (isChecked ? 'on' : '')]),
    };
  });
}

function attributesOf(text: string): Record<string, string | undefined> {
  return Object.fromEntries(
    Array.from(text.matchAll(ATTRIBUTE), ([, name = '', ...values]) => [
      name.toLowerCase(),
      decodeHTMLAttribute(values.join('')),
    ]),
  );
}
