/* A phrase list as a network of nodes, which lm/builder.py builds. It may have many ways to spell one text, so a
 * walker makes the states of a deterministic automaton from it, but only those that a search reaches. */
#pragma once

#include "automaton.h"

/* Most nodes go on to `next`. A letter reads the label `value`; a fork may also go to `value`; a mark is noted when a
 * text is parsed; a call goes to `value`, and on to `next` after a return; a wildcard reads words of free text. */
enum { NODE_LETTER, NODE_FORK, NODE_MARK, NODE_CALL, NODE_RETURN, NODE_WILDCARD, NODE_END, NODE_DEAD };

typedef struct {
    uint32_t kind, value, next;
} GrammarNode;

typedef struct {
    const GrammarNode *nodes;
    uint32_t node_count, start;
    int32_t space;    /* -1 if the alphabet has none. */
    uint32_t repeats; /* One sentence may follow another, from the node `restart` on. */
    uint32_t restart;
} Grammar;

typedef struct Walker Walker;

enum { WALKER_START = 0 };

/* The next state, or NO_STATE. */
uint32_t walker_step(Walker *walker, uint32_t state, uint32_t label);
bool walker_is_final(const Walker *walker, uint32_t state);
/* Sets the flag of each label that can follow, and leaves the others alone. */
void walker_labels(const Walker *walker, uint32_t state, bool *flags);
