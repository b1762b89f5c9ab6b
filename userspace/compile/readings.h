/*
 * Keeps the readings of a command few. Any word after an option may be its value or an operand, so
 * a command can be part of the way through any subset of a program's rules, and each subset would
 * be a state.
 */
#pragma once

#include "compile/inclusion.h"
#include "compile/state.h"

/*
 * Takes the set that was reduced last, between two words of a command. Drops each node that can
 * match only where a waiting node that is as strong matches too. If two words still stand for the
 * same operand and a third could follow, lets the rules that they began match at once, unless those
 * have forked. The set then has to be reduced again.
 */
void readings_thin(const struct survey *survey, struct inclusion *inclusion, struct words *set);
