/*
 * Keeps a person's rules from multiplying each other, and those of the profile.
 *
 * One state would have to remember every rule that a path has begun. So where a name ends, a
 * state can fork: what that name has begun goes on in a cursor of its own, and the matcher merges
 * the decisions of all cursors. The first fork takes the forked groups away from the others, and
 * what follows from it is called a branch.
 */
#pragma once

#include "compile/state.h"

/*
 * Takes a set, and in next the nodes after a '/'. If the set forks, moves some of those to fork and
 * returns true. Both then have to be reduced.
 */
bool fork_split(struct survey *survey, const struct words *set, bool is_branch, struct words *next,
		struct words *fork);
