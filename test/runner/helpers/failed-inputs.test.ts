import { eitherWay } from '../../manual/support.ts';
import { readCases, runCases } from '../../support/cases.ts';

eitherWay(({ test, make }) => {
  test('a failure is no value', () => runCases(make({}), readCases('runner/helpers/cases/failed-inputs.md')));
});
