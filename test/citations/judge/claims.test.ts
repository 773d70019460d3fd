import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { claimsOf, plainSource } from '../../../src/citations/judge/claims/plain.ts';

test.each([
  ['It lacks:\n\n- parking\n- lunch', 'It lacks: parking.', 'It lacks: lunch.'],
  ['Shops:\r\n1. North\r\n   * bread\r\n2. South', 'Shops: North: bread.', 'Shops: South.'],
  ['## Banned\n\n- Dogs\n- Fires', 'Banned: Dogs.', 'Banned: Fires.'],
  ['## History\n\nThe mill was **sold**.', 'The mill was sold.'],
  ['## The mill was sold\n\nThe chapel stands.', 'The mill was sold.', 'The chapel stands.'],
  ['# Winter\n\nTwice daily.', 'Winter: Twice daily.'],
  ['The mill was built in 1870. It was sold.', 'The mill was built in 1870.', 'The mill was sold.'],
  [
    'The mill has a wheel. Its oak is old.',
    'The mill has a wheel.',
    "The mill's oak is old. | The wheel's oak is old.",
  ],
  ['Prices rose. This upset us.', 'Prices rose.', 'Prices rose. This upset us.'],
  ['Ask [Alder](https://a.test "A")[^1] ![logo](l.png) <!-- x --> today.', 'Ask Alder today.'],
  ['The fee is ~~£15~~ &pound;20 for `a[1]` and <name>.', 'The fee is £20 for a[1] and <name>.'],
  ['| Tea | Price |\n|-|-|\n| Green | $3 |\n| Black | ❌ |', 'Green: Price is $3.', 'Black: Price is no.'],
  ['<table><tr><th>Tea</th><th>Price</th></tr>\n<tr><td>Green</td><td>$3</td></tr></table>', 'Green: Price is $3.'],
  ['Brill Corp. Europe has approx. 200 staff.', 'Brill Corp. Europe has approx. 200 staff.'],
  ['Lunch is free.\n\nSee also: [Menus](m)\n\n## Related\n\n- Allergens', 'Lunch is free.'],
  [
    'Categories:\n\n- Gold members pay $40\n- Silver members get parking\n- Sports Clubs In Kent',
    'Gold members pay $40.',
    'Silver members get parking.',
  ],
  [
    'Related: the ferry costs nine euros.\n\nRelated: [How to board a ferry](f), Piers',
    'Related: the ferry costs nine euros.',
  ],
  ['## Tags\n\n- Gold\n  - costs 40 a month', 'Gold: costs 40 a month.'],
  [
    'Deploy the site with:\n\n```sh\nmake deploy\n```\n\nIt takes ten minutes.',
    'Deploy the site with: make deploy.',
    'Deploying the site takes ten minutes. | The site takes ten minutes. | make deploy takes ten minutes.',
  ],
  ['Run:\n\n```\nmake\n```\n\nIt needs gcc.', 'Run: make.', 'Running make needs gcc. | make needs gcc.'],
  ['See also honey, which we sell.', 'See also honey, which we sell.'],
  [
    '## Acme buys Globex\n\nOpen Settings › Billing.\n\n[^1]: Its founder died in prison.',
    'Acme buys Globex.',
    'Open Settings › Billing.',
    '[^1]: Its founder died in prison.',
  ],
  ['Acme failed in 2020:\n\n- ![chart](c.png)', 'Acme failed in 2020.'],
  ['The range is [1-100] inclusive [2]. Sizes[3] vary. [4]', 'The range is [1-100] inclusive.', 'Sizes vary.'],
  ['<table><tr><th colspan=2>Mill</th></tr><tr><td>Rating</td><td>★★</td></tr></table>', 'Rating: ★★.'],
  ['- [x] Roof\n- [ ] Fence', 'Roof: done.', 'Fence: not done.'],
  ['**Is there parking?**\n\nOnly on Sundays.', 'Is there parking? Only on Sundays.'],
  ['Did you know that the mill burned?', 'Did you know that the mill burned?'],
  ['<!-- never closed\n\nThe mill was sold.', '<!-- never closed.', 'The mill was sold.'],
])('the claims of %j', (statement, ...claims) => {
  expect(claimsOf(statement).map((readings) => readings.join(' | '))).toEqual(claims);
});

test('a source loses its numbers and comments, and keeps its headings', () => {
  expect(plainSource('[1] # Post\n\nNot to:\n- Skye\n\n[2] It is <!-- not --> free.')).toBe(
    'Post\nNot to: Skye.\nIt is free.',
  );
});

test('a whole sentence is judged, in whatever blocks it stands', async () => {
  const start = fc.constantFrom(
    '',
    '- ',
    '  - ',
    '1. ',
    '> ',
    '## ',
    'See also:\n',
    'It has:\n',
    '| A |\n|-|\n| ',
    '<p>',
  );
  const lines = fc.array(fc.tuple(start, fc.constantFrom('\n', '\n\n')), { maxLength: 8 });
  const check = (parts) => {
    const text = parts.map(([before, after], n) => `${before}The mill${n}x was sold.${after}`).join('');
    for (const n of parts.keys()) expect(claimsOf(text).join(), text).toContain(`mill${n}x`);
  };
  await fc.assert(fc.property(lines, check), { seed: 29, numRuns: 300 });
});
