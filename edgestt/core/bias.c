#include "bias.h"

#define LN_10 2.302585093f

/* All as natural logs of a probability. */
#define HOT_WORD_FLOOR -12.0f /* A hot word is taken to be at least this likely, known or not. */
#define UNKNOWN_FLOOR -12.0f  /* For models that give <unk> no real probability. */
#define UNKNOWN_EXPECTED -5.0f
#define GLUED_WORD -40.0f /* An unknown word that runs across a clearly heard space. */
#define LARGEST_CHANGE 200.0f

static void start_word(const Bias *bias, Context *context) {
    if (bias->vocabulary) context->state = bias->vocabulary->start;
    context->expected = 0;
    context->gap_heard = context->glued = context->letters = context->word_length = 0;
}

void bias_start(const Bias *bias, Context *context) {
    *context = (Context){.state = bias->phrases ? WALKER_START : NO_STATE};
    start_word(bias, context);
    if (bias->model) {
        uint32_t start = edgestt_word_index(bias->model, (const uint8_t *)"<s>", 3);
        edgestt_ngram_score(bias->model, &context->history, start);
    }
}

typedef struct {
    float boost, advance;
    bool matching; /* On the way to a word with a positive boost. */
} HotStep;

/* A match may begin with any word. */
static HotStep step_hot_words(const Bias *bias, Context *context, uint32_t label) {
    const uint8_t *text = bias->labels + label * LABEL_BYTES;
    HotStep step = {0};
    bool begin = context->word_length == 0;
    for (HotMatch *match = context->hot_matches; match < context->hot_matches + HOT_MATCHES; match++) {
        if (match->length) *match = hot_extend(bias->hot_words, *match, text + 1, text[0]);
        if (!match->length && begin) {
            *match = hot_extend(bias->hot_words, *match, text + 1, text[0]);
            begin = false;
        }
        if (!match->length) continue;
        float advance = hot_advance(bias->hot_words, *match), boost = hot_boost(bias->hot_words, *match);
        step.advance = fmaxf(step.advance, advance);
        step.boost += boost;
        step.matching |= advance > 0 || boost > 0;
    }
    return step;
}

static void append_text(const Bias *bias, Context *context, uint32_t label) {
    const uint8_t *text = bias->labels + label * LABEL_BYTES;
    if (context->word_length + text[0] <= LONGEST_WORD) {
        memcpy(context->word + context->word_length, text + 1, text[0]);
        context->word_length += text[0];
    }
    context->letters += context->letters < UINT8_MAX;
    context->glued |= context->gap_heard;
}

static bool ends_character(const Context *context) {
    uint8_t lead = context->word[0];
    return context->word_length >= 1 + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
}

static float spelling_cost(const Bias *bias, const Context *context) {
    return -bias->unknown_letter * context->letters + (context->glued ? GLUED_WORD : 0);
}

static float score_word(const Bias *bias, Context *context, bool hot) {
    bool known = context->state != NO_STATE;
    uint32_t word = UNKNOWN_WORD;
    if (known) word = edgestt_word_index(bias->model, context->word, context->word_length);
    float score = LN_10 * edgestt_ngram_score(bias->model, &context->history, word);
    if (word == UNKNOWN_WORD) score = fmaxf(score, UNKNOWN_FLOOR) + spelling_cost(bias, context);
    return hot ? fmaxf(score, HOT_WORD_FLOOR) : score;
}

/* Walks the vocabulary, and revises what the word in progress is expected to cost. */
static void step_vocabulary(const Bias *bias, Context *context, uint32_t label) {
    float cost = 0;
    context->state = automaton_step(bias->vocabulary, context->state, label, &cost);
    if (context->state == NO_STATE)
        context->expected = fminf(context->expected, UNKNOWN_EXPECTED + spelling_cost(bias, context));
    else
        context->expected -= cost; /* Coqui's arcs cost nothing: their weights were tuned with no look-ahead. */
}

float bias_extend(const Bias *bias, Context *context, uint32_t label) {
    HotStep hot = bias->hot_words ? step_hot_words(bias, context, label) : (HotStep){0};
    bool is_space = (int32_t)label == bias->space && !bias->byte_mode;
    if (!is_space) append_text(bias, context, label);
    bool ends_word = bias->byte_mode ? ends_character(context) : is_space;

    float change = hot.boost, advance = hot.advance;
    if (bias->phrases) {
        context->state = walker_step(bias->phrases, context->state, label);
        if (context->state == NO_STATE) return -INFINITY;
    } else if (bias->model) {
        step_vocabulary(bias, context, label);
        float score = ends_word ? score_word(bias, context, hot.matching) : context->expected;
        if (hot.matching && !ends_word) score = fmaxf(score, HOT_WORD_FLOOR);
        if (!isfinite(score)) return -INFINITY;
        if (ends_word) change += bias->alpha * score + bias->beta;
        else advance += bias->alpha * score;
    }
    if (ends_word || (bias->space < 0 && !bias->byte_mode)) start_word(bias, context);
    change += advance - context->advance;
    context->advance = advance;
    return fminf(fmaxf(change, -LARGEST_CHANGE), LARGEST_CHANGE);
}

float bias_finish(const Bias *bias, const Context *context, bool in_word) {
    Context end = *context;
    float change = 0;
    if (bias->byte_mode) change = end.word_length ? -INFINITY : 0;
    else if (in_word && bias->space >= 0) change = bias_extend(bias, &end, bias->space);
    if (bias->phrases && !walker_is_final(bias->phrases, end.state)) return -INFINITY;
    return change - end.advance;
}

uint64_t bias_outlook(const Context *context) {
    const uint64_t multiplier = 0x9e3779b97f4a7c15u;
    /* An unknown word's letters are already paid for, and do not change what follows. */
    uint64_t hash = context->state == NO_STATE ? 0 : edgestt_word_hash(context->word, context->word_length);
    hash = (hash + context->state) * multiplier;
    for (uint32_t i = 0; i < context->history.length; i++) hash = (hash + context->history.words[i]) * multiplier;
    for (int i = 0; i < HOT_MATCHES; i++)
        hash = ((hash + context->hot_matches[i].text) * multiplier + context->hot_matches[i].length) * multiplier;
    return hash;
}

bool bias_may_reward(const Bias *bias, uint32_t label) {
    return bias->hot_words || bias->byte_mode || (int32_t)label == bias->space;
}
