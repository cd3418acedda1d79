/* What the search knows beyond the sound: the scorer or the phrase list, and hot words. */
#pragma once

#include "grammar.h"
#include "hotwords.h"
#include "ngram.h"

enum { LABEL_BYTES = 17, LONGEST_WORD = 96, HOT_MATCHES = 4 };

typedef struct {
    const uint8_t *labels;   /* For each label, LABEL_BYTES: its length, then its text. */
    const NgramModel *model; /* With `vocabulary`, or NULL. */
    const Automaton *vocabulary;
    const HotWords *hot_words; /* Or NULL. */
    Walker *phrases;           /* Or NULL. It serves one thread. */
    uint32_t label_count;
    int32_t space; /* -1 if the alphabet has none. */
    uint32_t byte_mode;  /* The model's words are single UTF-8 characters. */
    float alpha, beta;   /* The model's weight, and the bonus for each word. */
    float unknown_letter; /* The cost of each letter of an unknown word. Infinite: such words are barred. */
} Bias;

/* Everything in a prefix that can change the score of what follows it. */
typedef struct {
    NgramHistory history;
    uint32_t state; /* In the vocabulary or the phrases. */
    HotMatch hot_matches[HOT_MATCHES];
    float expected; /* The natural log of the probability that the word in progress is expected to have. */
    float advance;  /* The part of the score that was paid in advance for the word or hot word in progress. */
    uint8_t gap_heard, glued; /* A clear space was heard in this word; letters have followed it. */
    uint8_t letters, word_length;
    uint8_t word[LONGEST_WORD];
} Context;

void bias_start(const Bias *bias, Context *context);
/* Appends a label. Returns the change of score as a natural log, or minus infinity if it is barred. */
float bias_extend(const Bias *bias, Context *context, uint32_t label);
/* The change of score if the text ends here. `in_word` says that no space has closed its last word. */
float bias_finish(const Bias *bias, const Context *context, bool in_word);
/* A hash that is equal for two contexts which score all that follows alike. */
uint64_t bias_outlook(const Context *context);
/* Whether a label can raise the score, so that it must be tried before it is pruned. */
bool bias_may_reward(const Bias *bias, uint32_t label);
