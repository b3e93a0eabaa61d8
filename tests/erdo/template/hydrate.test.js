import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { fromPlain, toPlain } from '../../../src/base/json/value.js';
import { analyseTemplate } from '../../../src/erdo/template/analyse.js';
import { hydrate } from '../../../src/erdo/template/hydrate.js';
import { FUNCTIONS } from '../../../src/erdo/template/signatures.js';
import { CASES, CORNERS, GENERATED } from './cases.js';

function render(template, state = {}, behaviour = null) {
  const result = hydrate(fromPlain(template), fromPlain(state), fromPlain(behaviour));
  return { ...result, output: toPlain(result.output), state: toPlain(result.state) };
}

/** What we give for a case, in the form of its `expected`. */
function resultOf({ template, state, behaviour }) {
  const { error, missing, output } = render(template, state, behaviour);
  if (error) return { error: error.kind };
  return missing.length > 0 ? { missing, partial: output } : { output };
}

describe("the results of Erdo's own engine", () => {
  it.each([...CASES, ...CORNERS].map((each) => [JSON.stringify(each.template), each]))('%s', (_, each) => {
    const { state_after = each.state, output_matches, ...expected } = each.expected;
    if (output_matches) expected.output = expect.stringMatching(output_matches);
    expect(resultOf(each)).toEqual(expected.error === 'panic' ? { error: 'execution' } : expected);
    if (!expected.error) expect(render(each.template, each.state, each.behaviour).state).toEqual(state_after);
  });

  it('are matched on 4,000 generated templates', () => {
    const results = GENERATED.map((each) => ({ template: each.template, want: each.expected, got: resultOf(each) }));
    const agree = ({ want, got }) => isDeepStrictEqual(got, want.error === 'panic' ? { error: 'execution' } : want);
    expect(results).toHaveLength(4000);
    expect(results.filter((result) => !agree(result))).toEqual([]);
  });

  it('are foreseen by the analysis, which lists each reported key and each syntax error', () => {
    for (const { template, expected } of [...CASES, ...CORNERS].filter((each) => typeof each.template === 'string')) {
      const { error, references, failures } = analyseTemplate(template);
      expect(error !== undefined, template).toBe(expected.error === 'syntax');
      if (!expected.error) expect(failures, template).toEqual([]);
      const known = references.flatMap(({ path }) => [path.join('.'), ...path]);
      expect(known, template).toEqual(
        expect.arrayContaining(expected.missing?.map((key) => key.replace('?', '')) ?? []),
      );
    }
  });
});

describe('hydrating', () => {
  it('leaves the given state alone', () => {
    const state = fromPlain({ a: { b: { c: 1, d: 2 } }, n: 1 });
    const result = hydrate(['{{removekey "a.b" "c"}}', '{{incrementCounter "n"}}', '{{n}}'], state);
    expect(toPlain(result.output)).toEqual([{ d: 2 }, 2, 2]);
    expect(toPlain(result.state)).toEqual({ a: { b: { d: 2 } }, n: 2 });
    expect(toPlain(state)).toEqual({ a: { b: { c: 1, d: 2 } }, n: 1 });
  });

  it('says which string failed, and where', () => {
    const { error } = render({ a: ['ok', 'n={{add .Data.n 1}}'] }, { n: 1 });
    expect(error).toMatchObject({ kind: 'execution', path: ['a', 1], start: 8, end: 15 });
    expect(error.message).toContain('(get "path")');
  });

  it.each([
    ['{{flattenField "rows" "parts"}}', ['p', 'q', ['r']]],
    ['{{toString .Data.rows.0.parts}}', '[p q]'],
    ['{{or .Data.absent "else"}}', 'else'],
    ['{{__proto__?}}', null],
    ['x {{constructor?}}', 'x '],
    ['x {{len (addkeytoall "rows" "k" 1 $.Data $.MissingKeys)}}', 'x 2'],
  ])('renders %s', (template, output) => {
    expect(render(template, { rows: [{ parts: ['p', 'q'] }, { parts: [['r']] }] }).output).toEqual(output);
  });
});

describe('the traps in the manual', () => {
  const manual = readFileSync(new URL('../../../docs/reference/templates.md', import.meta.url), 'utf8');
  const table = manual.slice(manual.indexOf('## Traps'), manual.indexOf('## Three kinds'));
  const rows = [...table.matchAll(/^\| `(.+?)` \| (.+) \| `(.+)` \|$/gm)].map((row) =>
    row.slice(1).map((cell) => cell.replace('\\|', '|')),
  );
  const state = { name: 'Mira', qty: 3, tags: ['red', 'blue'] };

  it.each(rows)('%s gives %s, and %s works', (trap, gives, remedy) => {
    const { error, missing, output } = render(trap, state);
    expect(gives).toContain(error ? `${error.kind} error` : (missing[0] ?? String(output?.first ?? output)));
    expect(render(remedy, state)).toMatchObject({ missing: [], output: expect.anything() });
  });
});

describe('hostile templates', () => {
  it.each([
    ['an endless loop', '{{range 9000000000000}}{{end}}', 'too much work'],
    ['endless recursion', '{{define "a"}}{{template "a"}}{{end}}{{template "a"}}', 'too deeply'],
    ['text that doubles', '{{$s := "ab"}}{{range 99}}{{$s = print $s $s}}{{end}}', 'longer than'],
    ['a list that doubles', '{{$l := 1}}{{range 99}}{{$l = list $l $l}}{{end}}{{$l}}', 'too much work'],
    ['a list that deepens', '{{$l := 1}}{{range 999}}{{$l = list $l}}{{end}}{{$l}}', 'levels deep'],
    ['vast padding', '{{range 99}}{{printf "%999999d" 1}}{{end}}', 'longer than'],
    ['deep parentheses', `x {{${'('.repeat(50000)}1${')'.repeat(50000)}}}`, 'nested'],
    ['a long pipe', `x {{1 ${'| len '.repeat(50000)}}}`, 'nested'],
    ['deep blocks', '{{if 1}}'.repeat(50000), 'nested'],
    ['a vast call', `{{list ${'1 '.repeat(300000)}}}`, 'arguments'],
  ])('stops %s', (_, template, message) => expect(render(template).error.message).toContain(message));

  it('matches a pattern that would make RegExp backtrack for years', () => {
    const text = `${'a'.repeat(200)}!`;
    expect(render('{{regexReplace "(a+)+$" "" .Data.text}}', { text }).output).toBe(text);
  });

  it('gives up on a search that goes on for seconds', () => {
    let now = 0;
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
    onTestFinished(() => clock.mockRestore());
    expect(render('{{regexReplace "a*b|a" "" "aaaaaaaaaa"}}').error.message).toContain('too long to match');
  });

  it('never throws, and keeps offsets inside the source', () => {
    const word = fc.constantFrom(
      ...FUNCTIONS.keys(),
      ...'if else end range with break $x $x:= $ . .Data .Data.a .b ( ) | , - "a" "a?" "a.0" "b" "%v%d" 0 -1 2.5 nil \' " `'.split(
        ' ',
      ),
    );
    const action = fc.array(word, { maxLength: 5 }).map((words) => `{{${words.join(' ')}}}`);
    const piece = fc.oneof(
      action,
      action,
      fc.constantFrom('{{a}}', '{{end}}', '{{range .Data.a}}', '%(b)s', '{{'),
      fc.string(),
    );
    const state = fc.record({ a: fc.jsonValue({ maxDepth: 2 }), b: fc.jsonValue({ maxDepth: 2 }) });
    const property = fc.property(fc.array(piece, { maxLength: 3 }), state, (pieces, data) => {
      const source = pieces.join('');
      const { error, references, failures } = analyseTemplate(source);
      for (const span of [error, render(source, data).error, ...references, ...failures].filter(Boolean)) {
        expect(span.start >= 0 && span.start <= span.end && span.end <= source.length).toBe(true);
      }
    });
    fc.assert(property, { numRuns: 3000 });
  });
});
