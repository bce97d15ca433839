"""Complete users' formulas: the terms that contrasts need, and the ways in which people differ."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from stanpsych.design.coding import Codings, Covariate, Factor, term_width
from stanpsych.design.formula import (
    INTERCEPT,
    PARTICIPANT,
    PEOPLE_DIFFER,
    Block,
    Formula,
    Term,
    Variable,
    distinct,
    term_text,
    with_margins,
)
from stanpsych.errors import InputError

# Correlations grow with the square of the columns, and the cost of a gradient with their cube.
_MOST_CORRELATED_COLUMNS, _WIDEST_SLOPE, _MOST_COLUMNS_A_PERSON = 4, 6, 20
# In sds. So near zero, centring a covariate does not change what a formula means.
_NEARLY_CENTRED = 0.05


def factors_in(codings: Codings) -> set[Variable]:
    return {variable for variable, coding in codings.items() if isinstance(coding, Factor)}


def group_key(group: tuple[str, ...], table: pd.DataFrame) -> tuple[str, ...]:
    """In (1 | site / participant), site:participant is just the participant."""
    names_people = "participant" in group and table.groupby(list(group)).ngroups == table["participant"].nunique()
    return PARTICIPANT if names_people else group


def as_written(formula: Formula, codings: Codings, table: pd.DataFrame) -> Formula:
    """The same model in contrasts and centred covariates. A formula that those would change is refused."""
    factors = factors_in(codings)
    fixed = with_margins((INTERCEPT,) * formula.has_intercept + formula.fixed, factors)
    if INTERCEPT not in fixed:
        raise InputError(f"'{formula}' has no intercept, which is the parameter's typical value. Remove the 0 or -1.")
    _check_covariates(formula, fixed, codings, "")
    blocks = []
    for block in formula.blocks:
        terms = with_margins(block.terms, factors)
        if INTERCEPT in terms and INTERCEPT not in block.terms:
            raise InputError(
                f"In '{formula}', {block} asks for a separate sd at each level, which is not supported. Write "
                f"{replace(block, terms=terms)}, which also lets people differ at each level. The correlation that it "
                "reports is between people's averages and their differences, and is no retest correlation."
            )
        # The file's own name for the participant is a copy of that column.
        group = tuple("participant" if table[name].equals(table["participant"]) else name for name in block.group)
        blocks.append(replace(block, group=group_key(group, table), terms=terms))
    people_first = sorted(dict.fromkeys(blocks), key=lambda block: block.group != PARTICIPANT)
    whole = replace(formula, fixed=fixed[1:], blocks=tuple(people_first), has_intercept=True)
    for group, terms in whole.varying.items():
        if len(distinct(terms)) < len(terms):
            raise InputError(f"In '{formula}', two brackets for {':'.join(group)} share a term. Join them in one.")
        _check_covariates(formula, terms, codings, f" in the bracket for {':'.join(group)}")
    return whole


def _check_covariates(formula: Formula, terms: tuple[Term, ...], codings: Codings, place: str) -> None:
    present = set(map(frozenset, terms))
    for term in terms:
        for variable in term:
            coding, rest = codings[variable], tuple(other for other in term if other != variable)
            off_centre = isinstance(coding, Covariate) and abs(coding.centre) > _NEARLY_CENTRED * coding.scale
            if off_centre and frozenset(rest) not in present:
                raise InputError(
                    f"'{formula}' has {term_text(term)} without {term_text(rest)}{place}, so its meaning depends "
                    f"on where {variable.label} is zero. Add {term_text(rest)} there, "
                    f"or centre '{variable.column}' in the data."
                )


def with_people(formulas: Mapping[str, Formula], codings: Codings, table: pd.DataFrame) -> dict[str, Formula]:
    """Where a formula has no participant term, give people their own intercepts, and slopes for what varies in them.

    Without those slopes, an effect that differs between people would be estimated with far too much confidence.
    """
    people = table.groupby("participant")
    within = {variable for variable in codings if (people[variable.column].nunique() > 1).any()}
    slopes = {
        name: _slopes(formula, within)
        for name, formula in formulas.items()
        if all(block.group != PARTICIPANT for block in formula.blocks)
    }
    written = [term for formula in formulas.values() for term in formula.varying.get(PARTICIPANT, ())]
    apart = _too_wide(slopes, codings, taken=len(slopes) + sum(term_width(term, codings) for term in written))
    completed = dict(formulas)
    for name, terms in slopes.items():
        blocks = _blocks(terms, apart[name], codings) if terms else (PEOPLE_DIFFER,)
        completed[name] = replace(formulas[name], blocks=blocks + formulas[name].blocks, has_added_slopes=bool(terms))
    return completed


def _slopes(formula: Formula, within: set[Variable]) -> tuple[Term, ...]:
    """Of group:condition, only condition can vary by person. (1 | participant:condition) already lets it."""
    cells = [set(group) - {"participant"} for group in formula.varying if "participant" in group]
    parts = distinct(tuple(variable for variable in term if variable in within) for term in formula.fixed)
    return tuple(part for part in parts if part and _columns(part) not in cells)


def _columns(term: Term) -> set[str]:
    return {variable.column for variable in term}


def _factor_part(term: Term, codings: Codings) -> Term:
    return tuple(sorted(variable for variable in term if isinstance(codings[variable], Factor)))


def _too_wide(slopes: Mapping[str, tuple[Term, ...]], codings: Codings, *, taken: int) -> dict[str, list[Term]]:
    """For each parameter, the crossings of factors whose slopes would take too many columns."""
    widths: dict[tuple[str, Term], int] = {}
    for name, terms in slopes.items():
        for term in terms:
            key = (name, _factor_part(term, codings))
            widths[key] = widths.get(key, 0) + term_width(term, codings)
    total = taken + sum(widths.values())
    apart: dict[str, list[Term]] = {name: [] for name in slopes}
    for (name, factors), width in sorted(widths.items(), key=lambda item: (-item[1], -len(item[0][1]))):
        if factors and (term_width(factors, codings) > _WIDEST_SLOPE or total > _MOST_COLUMNS_A_PERSON):
            apart[name].append(factors)
            total -= width
    return apart


def _blocks(slopes: tuple[Term, ...], apart: list[Term], codings: Codings) -> tuple[Block, ...]:
    """A factor that is set `apart` gets a deviation for each person and level, as in a repeated-measures ANOVA."""
    own = (INTERCEPT, *(term for term in slopes if _factor_part(term, codings) not in apart))
    few = sum(term_width(term, codings) for term in own) <= _MOST_CORRELATED_COLUMNS
    blocks = [Block(group=PARTICIPANT, terms=own, correlated=few)]
    for factors in apart:
        crossed = (term for term in slopes if _factor_part(term, codings) == factors)
        terms = tuple(tuple(variable for variable in term if variable not in factors) for term in crossed)
        group = (*PARTICIPANT, *(variable.column for variable in factors))
        blocks.append(Block(group=group, terms=terms, correlated=len(terms) == 1))
    return tuple(blocks)
