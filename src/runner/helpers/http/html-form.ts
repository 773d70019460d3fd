import { decodeHTMLAttribute } from 'entities/decode';

const INSIDE_TAG = /(?:"[^"]*"|'[^']*'|[^'">])*/.source;
const FORM = new RegExp(`<form\\b(${INSIDE_TAG})>(.*?)(?:</form\\s*>|$)`, 'gis');
const CONTROL = new RegExp(`<(input|button)\\b(${INSIDE_TAG})>`, 'gi');
const SELECT = new RegExp(`<select\\b(${INSIDE_TAG})>(.*?)(?:</select|$)`, 'gis');
const OPTION = new RegExp(`<option\\b(${INSIDE_TAG})>([^<]*)`, 'gi');
const ATTRIBUTE = /([^\s="'/]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?/g;

export interface SignInForm {
  action: string;
  /** The names of its two fields. */
  user?: string;
  password: string;
  /** What a browser would send beside those: each field as it is filled in, and the first button. */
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
    const texts = named.filter(({ type }) => /^(text|email|tel)$/.test(type));
    const user = texts.find(({ name }) => /user|mail|login/i.test(name)) ?? texts[0];
    const sent = named.filter(
      (one) => one.type === 'hidden' || one.isChecked || one === button || (one !== user && texts.includes(one)),
    );
    return {
      action: attributesOf(tag).action ?? '',
      user: user?.name,
      password: password.name,
      others: [
        ...sent.map(({ name, value, isChecked }): [string, string] => [name, value ?? (isChecked ? 'on' : '')]),
        ...choicesIn(inside),
      ],
    };
  });
}

/** Of each list, the option that is selected, or else the first. */
function choicesIn(form: string): SignInForm['others'] {
  return Array.from(form.matchAll(SELECT)).flatMap(([, tag = '', inside = '']): SignInForm['others'] => {
    const { name, disabled } = attributesOf(tag);
    const options = Array.from(inside.matchAll(OPTION), ([, text = '', label = '']) => {
      const { value = decodeHTMLAttribute(label.trim()), selected } = attributesOf(text);
      return { value, selected };
    });
    const chosen = options.find(({ selected }) => selected !== undefined) ?? options[0];
    return name && chosen && disabled === undefined ? [[name, chosen.value]] : [];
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
