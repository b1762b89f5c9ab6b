/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How the layers of a session are numbered, and which of their decisions wins. */
#pragma once

#include "shared/table.h"

/* How deep sessions nest, counting the outermost one. */
#define SESSION_MAX_DEPTH 8

/*
 * The session's own layers come first, in the order of enum layer_kind, then its parent's, and so
 * on outwards. AGENT_LAYER and one layer for each managed file follow. The rest are watchers, which
 * refuse nothing and only record what they would have refused.
 */
#define MANAGED_LAYERS 2
/*
 * Its table is the own layer with the rules for the agent alone, and stands in for layer 0 in the
 * agent. As a layer it exists only for ROLE_ANEW, and asks wherever a command would be refused.
 */
#define AGENT_LAYER (SESSION_MAX_DEPTH * LAYER_KINDS)
#define FIRST_MANAGED_LAYER (AGENT_LAYER + 1)
#define FIRST_WATCHING_LAYER (FIRST_MANAGED_LAYER + MANAGED_LAYERS)
/* The session's own layer under --learn, with the defaults that it would otherwise have. */
#define LEARNING_LAYER (FIRST_WATCHING_LAYER + MANAGED_LAYERS)
#define MAX_LAYERS (LEARNING_LAYER + 1)
/* The table of the files that are vetted. It is asked only about writes that the layers allow. */
#define VET_LAYER MAX_LAYERS
/* The destinations that go through the session's relay. This table gives no verdict. */
#define RELAY_LAYER (VET_LAYER + 1)
/* Nor does this one, which tells the agent from its commands (shared/role.h). */
#define PROGRAM_LAYER (RELAY_LAYER + 1)
/* This table is to LEARNING_LAYER what that of AGENT_LAYER is to layer 0. */
#define AGENT_LEARNING_TABLE (PROGRAM_LAYER + 1)
#define ENVELOPE_TABLES (AGENT_LEARNING_TABLE + 1)
/* A call whose old contents cannot be kept is an ask of this layer, which has no table. */
#define UNDO_LAYER ENVELOPE_TABLES

_Static_assert(VET_LAYER < 32, "a set of layers is a 32-bit mask");

/* The strictest layer wins. The kernel and user space share these functions so that they agree. */
MATCH_INLINE bool verdict_is_stricter(__u32 verdict, __u32 than)
{
	return verdict < than;
}

/* Of two refusals with the same verdict, the one that is harder to lift is the stricter. */
MATCH_INLINE bool decision_is_stricter(__u32 decision, __u32 than)
{
	if (DECISION_VERDICT(decision) != DECISION_VERDICT(than))
		return verdict_is_stricter(DECISION_VERDICT(decision), DECISION_VERDICT(than));
	return !decision_allows(than) && DECISION_RANK(decision) > DECISION_RANK(than);
}

/* The one rule of AGENT_LAYER ranks lowest, so that another layer's ask comes first. */
MATCH_INLINE __u32 decision_in_layer(__u32 decision, __u32 number)
{
	return number == (__u32)AGENT_LAYER && !decision_allows(decision) ?
		       DECISION(RANK_DEFAULT, VERDICT_ASK, 1) :
		       decision;
}

MATCH_INLINE __u32 decision_stricter(__u32 own, __u32 other)
{
	return decision_is_stricter(other, own) ? other : own;
}
