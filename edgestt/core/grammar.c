#include "grammar.h"

#include "table.h"

/* A node, and the calls that it is inside. A node past the grammar's own is a letter of the free text. */
typedef struct {
    uint32_t node, stack;
} Place;

typedef struct {
    uint32_t first, count; /* Its places, each of which reads a letter. */
    uint64_t labels;       /* For each of their labels, the bit of that number modulo 64. */
    bool is_final;
} WalkerState;

struct Walker {
    const Grammar *grammar;
    const uint32_t *text; /* What wildcards may read runs of words from. Each word ends with a space. */
    uint32_t text_length;
    ARRAY(Place) stacks; /* Where a call returns to, and the stack below it. Stack 0 is the empty one. */
    ARRAY(Place) places;
    ARRAY(Place) waiting;
    ARRAY(WalkerState) states;
    Map stack_numbers, state_numbers, steps, seen;
    bool is_out_of_memory;
};

static uint64_t key_of(Place place) { return (uint64_t)place.stack << 32 | place.node; }

static bool enough(Walker *walker, bool had_room) {
    walker->is_out_of_memory |= !had_room;
    return had_room;
}

/* The stack that returns to a place. Equal stacks have one number. */
static uint32_t stack_onto(Walker *walker, Place back) {
    uint32_t stack = map_get(&walker->stack_numbers, key_of(back));
    if (stack != ABSENT) return stack;
    stack = walker->stacks.count;
    return enough(walker, PUSH(walker->stacks, back) && map_put(&walker->stack_numbers, key_of(back), stack)) ? stack : 0;
}

static bool is_first_visit(Walker *walker, uint64_t key) {
    return map_get(&walker->seen, key) == ABSENT && enough(walker, map_put(&walker->seen, key, 0));
}

static void visit(Walker *walker, uint32_t node, uint32_t stack) {
    Place place = {node, stack};
    if (is_first_visit(walker, key_of(place))) enough(walker, PUSH(walker->waiting, place));
}

static GrammarNode node_at(const Walker *walker, uint32_t node) {
    uint32_t own = walker->grammar->node_count;
    return node < own ? walker->grammar->nodes[node] : (GrammarNode){NODE_LETTER, walker->text[node - own], node + 1};
}

static bool begins_word(const Walker *walker, uint32_t position) {
    return position == 0 || (int32_t)walker->text[position - 1] == walker->grammar->space;
}

/* The state of all that can be reached from the waiting places without a label. Between words, a space is none. */
static uint32_t settle_state(Walker *walker, bool between_words) {
    const Grammar *grammar = walker->grammar;
    WalkerState state = {.first = walker->places.count};
    uint64_t hash = 0;
    while (walker->waiting.count) {
        Place place = walker->waiting.at[--walker->waiting.count];
        GrammarNode node = node_at(walker, place.node);
        if (node.kind == NODE_LETTER && !(between_words && (int32_t)node.value == grammar->space)) {
            enough(walker, PUSH(walker->places, place));
            state.labels |= (uint64_t)1 << node.value % 64;
            hash += scramble(key_of(place) + 1);
        } else if (node.kind == NODE_LETTER || node.kind == NODE_MARK || node.kind == NODE_FORK) {
            visit(walker, node.next, place.stack);
            if (node.kind == NODE_FORK) visit(walker, node.value, place.stack);
        } else if (node.kind == NODE_CALL) {
            visit(walker, node.value, stack_onto(walker, (Place){node.next, place.stack}));
        } else if (node.kind == NODE_RETURN) {
            visit(walker, walker->stacks.at[place.stack].node, walker->stacks.at[place.stack].stack);
        } else if (node.kind == NODE_WILDCARD && between_words) {
            uint32_t stack = stack_onto(walker, (Place){node.next, place.stack});
            for (uint32_t at = 0; at < walker->text_length; at++)
                if (begins_word(walker, at)) visit(walker, grammar->node_count + at, stack);
        } else if (node.kind == NODE_END && walker->states.count) { /* The empty text is no sentence. */
            state.is_final = true;
            if (grammar->repeats) visit(walker, grammar->restart, 0);
        }
    }
    state.count = walker->places.count - state.first;
    hash += state.is_final;
    uint32_t number = map_get(&walker->state_numbers, hash);
    if (number != ABSENT) {
        walker->places.count = state.first;
        return number;
    }
    number = walker->states.count;
    return enough(walker, PUSH(walker->states, state) && map_put(&walker->state_numbers, hash, number)) ? number : NO_STATE;
}

uint32_t walker_step(Walker *walker, uint32_t number, uint32_t label) {
    if (number == NO_STATE || !(walker->states.at[number].labels >> label % 64 & 1)) return NO_STATE;
    uint64_t step = (uint64_t)number << 32 | label;
    uint32_t following = map_get(&walker->steps, step);
    if (following != ABSENT) return following;

    const WalkerState state = walker->states.at[number];
    const uint32_t own = walker->grammar->node_count;
    bool is_space = (int32_t)label == walker->grammar->space;
    map_clear(&walker->seen);
    for (uint32_t i = 0; i < state.count; i++) {
        Place place = walker->places.at[state.first + i];
        GrammarNode node = node_at(walker, place.node);
        if (node.value != label) continue;
        if (node.next < own + walker->text_length) visit(walker, node.next, place.stack);
        if (place.node >= own && is_space) /* A wildcard may end after any word. */
            visit(walker, walker->stacks.at[place.stack].node, walker->stacks.at[place.stack].stack);
    }
    if (!walker->waiting.count) return NO_STATE;
    following = settle_state(walker, is_space);
    if (following != NO_STATE) enough(walker, map_put(&walker->steps, step, following));
    return following;
}

bool walker_is_final(const Walker *walker, uint32_t state) {
    return state != NO_STATE && walker->states.at[state].is_final;
}

void walker_labels(const Walker *walker, uint32_t number, bool *flags) {
    if (number == NO_STATE) return;
    const WalkerState state = walker->states.at[number];
    for (uint32_t i = 0; i < state.count; i++) flags[node_at(walker, walker->places.at[state.first + i].node).value] = true;
}

EXPORT void edgestt_walker_free(Walker *walker) {
    void *parts[] = {walker->stacks.at,    walker->places.at,    walker->waiting.at,
                     walker->states.at,    walker->steps.entries, walker->seen.entries,
                     walker->stack_numbers.entries, walker->state_numbers.entries, walker};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) free(parts[i]);
}

/* The grammar and the text must outlive the walker. Returns NULL if memory is short. */
EXPORT Walker *edgestt_walker_new(const Grammar *grammar, const uint32_t *text, uint32_t text_length) {
    Walker *walker = malloc(sizeof(Walker));
    if (!walker) return NULL;
    *walker = (Walker){.grammar = grammar, .text = text, .text_length = text_length};
    if (enough(walker, PUSH(walker->stacks, (Place){0}))) {
        visit(walker, grammar->start, 0);
        settle_state(walker, true);
    }
    if (!walker->is_out_of_memory) return walker;
    edgestt_walker_free(walker);
    return NULL;
}

/* If so, it has left some sentences out. */
EXPORT int edgestt_walker_ran_out(const Walker *walker) { return walker->is_out_of_memory; }

/* Whether any label can follow these. */
EXPORT int edgestt_walker_can_go_on(Walker *walker, const uint32_t *labels, uint32_t count) {
    uint32_t state = WALKER_START;
    for (uint32_t i = 0; i < count; i++) state = walker_step(walker, state, labels[i]);
    return state != NO_STATE && walker->states.at[state].count;
}

typedef struct {
    uint32_t mark, position;
} Passed;

typedef struct {
    Place place;
    uint32_t position, passed;
} Attempt;

/* Finds a way through the grammar that spells the walker's own text. At each fork it prefers `next`, and a wildcard
 * takes as few words as it can. Writes the marks on that way, and returns their count, or -1 if there is none. */
EXPORT int edgestt_walker_parse(Walker *walker, int use_wildcards, Passed *passed, uint32_t room) {
    const Grammar *grammar = walker->grammar;
    ARRAY(Attempt) attempts = {0};
    int found = -1;
    map_clear(&walker->seen);
    enough(walker, PUSH(attempts, (Attempt){.place = {grammar->start, 0}}));
    while (attempts.count && found < 0) {
        Attempt now = attempts.at[--attempts.count], other = now;
        if (!is_first_visit(walker, scramble(key_of(now.place)) + now.position)) continue;
        GrammarNode node = grammar->nodes[now.place.node];
        bool has_more = now.position < walker->text_length, goes_on = true;
        now.place.node = node.next;
        if (node.kind == NODE_LETTER) {
            if (has_more && walker->text[now.position] == node.value) now.position++;
            else goes_on = (int32_t)node.value == grammar->space && begins_word(walker, now.position);
        } else if (node.kind == NODE_FORK) {
            other.place.node = node.value;
            enough(walker, PUSH(attempts, other));
        } else if (node.kind == NODE_MARK) {
            goes_on = now.passed < room;
            if (goes_on) passed[now.passed++] = (Passed){node.value, now.position};
        } else if (node.kind == NODE_CALL) {
            now.place = (Place){node.value, stack_onto(walker, now.place)};
        } else if (node.kind == NODE_RETURN) {
            now.place = walker->stacks.at[now.place.stack];
        } else if (node.kind == NODE_WILDCARD && use_wildcards && has_more && begins_word(walker, now.position)) {
            do now.position++;
            while (now.position < walker->text_length && !begins_word(walker, now.position));
            other.position = now.position;
            enough(walker, PUSH(attempts, other));
        } else if (node.kind == NODE_END && has_more && grammar->repeats) {
            now.place.node = grammar->restart;
        } else {
            goes_on = false;
            if (node.kind == NODE_END && !has_more) found = now.passed;
        }
        if (goes_on) enough(walker, PUSH(attempts, now));
    }
    free(attempts.at);
    return found;
}
