import { expect, test } from 'vitest';
import { Masker } from '../../../src/base/secrets/masker.ts';

test('of thousands of secrets with one prefix, the longest that fits is masked, and nothing else', () => {
  const keys = Array.from({ length: 5000 }, (_, n) => `uploads/k${n}x7.png`);
  const masker = new Masker([...keys, 'uploads/k12x7.png.large']);
  expect(masker.mask(keys.join(' '))).toBe(keys.map(() => '***').join(' '));
  expect(masker.mask('uploads/k12x7.png.large uploads/other.png uploads/k12x7.png')).toBe('*** uploads/other.png ***');
});
