/* Frame-synchronous CTC prefix beam search.
 *
 * A hypothesis is a text: leading and doubled spaces count as blanks. Scores are kept as plain
 * products, rescaled after each frame so that the best is 1, which keeps logarithms out of the loop.
 */
#include "bias.h"
#include "tokens.h"

enum { MOST_LABELS_TRIED = 48, SETTLE_EVERY = 64, FRAMES_LEFT_PER_PAUSE_FRAME = 12, NO_HYPOTHESIS = -1 };
enum { SEARCH_CONTINUES, SEARCH_ENDPOINT, SEARCH_NO_MEMORY };
#define SMALLEST_BLANK 1e-30
#define BROKEN_WORD -1000.0
#define OUTCLASSED 1e-3

typedef struct {
    uint32_t beam_width;
    uint32_t greedy;       /* Try only each frame's likeliest label. */
    float label_floor;     /* A less likely label is not tried. */
    float score_range;     /* A hypothesis further below the best, as a natural log, is dropped. */
    uint32_t open_frames;  /* Text older than this is settled. */
    uint32_t silence_frames, longest_frames; /* The endpoint rules. */
} SearchOptions;

typedef struct {
    uint64_t prefix;
    double blank, letter; /* The probability of the sounds so far, ending in a blank or in the last label. */
    double before_blank, before_letter; /* The same, one frame earlier. */
    double weight;                      /* The bias's factor. */
    uint64_t outlook; /* A hash of all that the rest of the text will be scored by. */
    bool outclassed;  /* A likelier hypothesis has the same outlook. */
    uint32_t node;
    int32_t last; /* The last label; an empty text counts as ending in a space. */
    Context context;
} Hypothesis;

typedef struct {
    double score;
    uint64_t text;
    uint32_t hypothesis, length;
} Ranked;

typedef struct {
    const Bias *bias;
    SearchOptions options;
    uint32_t capacity; /* The widest beam. There are three times as many hypotheses: two for newcomers. */
    Hypothesis *beam;
    uint32_t count, best;
    double *scores;
    int32_t *table; /* From a prefix to its hypothesis, by open addressing. */
    uint32_t table_mask;
    NodePool pool;
    Token *settled;
    uint32_t settled_count, settled_capacity;
    double sound_scale, weight_scale; /* Natural logs. */
    bool after_blank;                            /* No hypothesis ends in a label. */
    uint32_t frame, spoken_frames, silent_frames;
    bool between_words; /* A space has come since the last letter. */
} Search;

static uint64_t extend_prefix(uint64_t prefix, uint32_t label) {
    uint64_t hash = (prefix + label + 1) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}

static double score_of(const Hypothesis *each) { return (each->blank + each->letter) * each->weight; }

static double standing_of(const Hypothesis *each) { return score_of(each) * (each->outclassed ? OUTCLASSED : 1); }

/* Begins a new utterance; the frame count runs on. */
EXPORT void edgestt_search_restart(Search *search) {
    for (uint32_t i = 0; i < search->count; i++) pool_release(&search->pool, search->beam[i].node);
    search->beam[0] = (Hypothesis){.blank = 1, .weight = 1, .node = NO_NODE, .last = search->bias->space};
    bias_start(search->bias, &search->beam[0].context);
    search->count = 1;
    search->best = search->settled_count = search->spoken_frames = search->silent_frames = 0;
    search->sound_scale = search->weight_scale = 0;
    search->after_blank = true;
}

EXPORT void edgestt_search_free(Search *search) {
    free(search->beam);
    free(search->scores);
    free(search->table);
    free(search->pool.nodes);
    free(search->settled);
    free(search);
}

/* `bias` must outlive the search. Returns NULL if memory is short. */
EXPORT Search *edgestt_search_new(const Bias *bias, const SearchOptions *options) {
    Search *search = calloc(1, sizeof(Search));
    if (!search) return NULL;
    *search = (Search){.bias = bias, .options = *options, .capacity = options->beam_width};
    while (search->table_mask < 3 * search->capacity) search->table_mask = 2 * search->table_mask + 1;
    search->beam = malloc(3 * search->capacity * sizeof(Hypothesis));
    search->scores = malloc(3 * search->capacity * sizeof(double));
    search->table = malloc((search->table_mask + 1) * sizeof(int32_t));
    if (!search->beam || !search->scores || !search->table) {
        edgestt_search_free(search);
        return NULL;
    }
    edgestt_search_restart(search);
    return search;
}

static void *duplicate(const void *source, size_t bytes) {
    void *copy = malloc(bytes ? bytes : 1);
    return copy && bytes ? memcpy(copy, source, bytes) : copy;
}

/* A search that goes on from the same point by itself. Returns NULL if memory is short. */
EXPORT Search *edgestt_search_copy(const Search *search) {
    Search *copy = duplicate(search, sizeof(Search));
    if (!copy) return NULL;
    copy->beam = duplicate(search->beam, 3 * search->capacity * sizeof(Hypothesis));
    copy->scores = malloc(3 * search->capacity * sizeof(double));
    copy->table = malloc((search->table_mask + 1) * sizeof(int32_t));
    copy->pool.nodes = duplicate(search->pool.nodes, search->pool.capacity * sizeof(Node));
    copy->settled = duplicate(search->settled, search->settled_capacity * sizeof(Token));
    if (copy->beam && copy->scores && copy->table && copy->pool.nodes && copy->settled) return copy;
    edgestt_search_free(copy);
    return NULL;
}

EXPORT void edgestt_search_set_width(Search *search, uint32_t width) {
    search->options.beam_width = width < 1 ? 1 : width > search->capacity ? search->capacity : width;
}

/* The slot that holds the prefix, or the empty one where it belongs. */
static int32_t *slot_of(const Search *search, uint64_t prefix) {
    uint32_t at = (uint32_t)(prefix >> 32) & search->table_mask;
    while (search->table[at] != NO_HYPOTHESIS && search->beam[search->table[at]].prefix != prefix)
        at = (at + 1) & search->table_mask;
    return &search->table[at];
}

/* Quickselect: the value that would stand at `rank` in falling order. */
static double select_value(double *values, int count, int rank) {
    for (int low = 0, high = count - 1; low < high;) {
        double pivot = values[rank];
        int i = low, j = high;
        while (i <= j) {
            while (values[i] > pivot) i++;
            while (values[j] < pivot) j--;
            if (i > j) break;
            double swapped = values[i];
            values[i++] = values[j];
            values[j--] = swapped;
        }
        if (j < rank) low = i;
        if (rank < i) high = j;
    }
    return values[rank];
}

static void drop(Search *search, uint32_t index) {
    pool_release(&search->pool, search->beam[index].node);
    if (index != --search->count) search->beam[index] = search->beam[search->count];
}

/* Keeps the best beam's worth of the hypotheses from `first` on, and none below `floor`. Returns the new floor. */
static double prune(Search *search, uint32_t first, double floor) {
    uint32_t count = search->count - first, width = search->options.beam_width;
    if (count > width) {
        for (uint32_t i = 0; i < count; i++) search->scores[i] = score_of(&search->beam[first + i]);
        floor = fmax(floor, select_value(search->scores, count, width - 1));
    }
    for (uint32_t i = search->count; i-- > first;)
        if (!(score_of(&search->beam[i]) >= floor)) drop(search, i);
    for (uint32_t i = search->count; i-- > first && search->count - first > width;)
        if (score_of(&search->beam[i]) <= floor) drop(search, i); /* Ties. */
    return floor;
}

/* Of two texts with one outlook, the less likely can only ever be an alternative. When the beam is full, it
 * gives way to texts that may still win, unless it is far likelier than they are. */
static void thin_out(Search *search) {
    if (search->count <= search->options.beam_width) return;
    memset(search->table, 0xff, (search->table_mask + 1) * sizeof(int32_t));
    for (uint32_t i = 0; i < search->count; i++) {
        Hypothesis *each = &search->beam[i];
        uint32_t at = (uint32_t)(each->outlook >> 32) & search->table_mask;
        while (search->table[at] != NO_HYPOTHESIS && search->beam[search->table[at]].outlook != each->outlook)
            at = (at + 1) & search->table_mask;
        Hypothesis *rival = search->table[at] == NO_HYPOTHESIS ? NULL : &search->beam[search->table[at]];
        each->outclassed = rival && score_of(rival) >= score_of(each);
        if (each->outclassed) continue;
        if (rival) rival->outclassed = true;
        search->table[at] = i;
    }
    for (uint32_t i = 0; i < search->count; i++) search->scores[i] = standing_of(&search->beam[i]);
    double floor = select_value(search->scores, search->count, search->options.beam_width - 1);
    for (uint32_t i = search->count; i-- > 0;)
        if (standing_of(&search->beam[i]) < floor) drop(search, i);
}

static void find_best(Search *search) {
    search->best = 0;
    for (uint32_t i = 1; i < search->count; i++)
        if (score_of(&search->beam[i]) > score_of(&search->beam[search->best])) search->best = i;
}

static void rescale(Search *search) {
    const Hypothesis *best = &search->beam[search->best];
    double sound = best->blank + best->letter, weight = best->weight;
    search->sound_scale += log(sound);
    search->weight_scale += log(weight);
    for (uint32_t i = 0; i < search->count; i++) {
        search->beam[i].blank /= sound;
        search->beam[i].letter /= sound;
        search->beam[i].weight /= weight;
    }
}

typedef struct {
    const float *probabilities;
    uint32_t top; /* The likeliest label, or the blank. */
    uint32_t labels[MOST_LABELS_TRIED], label_count; /* Those to try, likeliest first. */
    double blank;
} Frame;

static Frame read_frame(const Search *search, const float *probabilities) {
    uint32_t blank = search->bias->label_count;
    Frame frame = {.probabilities = probabilities, .top = blank};
    for (uint32_t label = 0; label < blank; label++) {
        float probability = probabilities[label];
        if (!(probability > search->options.label_floor)) continue;
        uint32_t at = frame.label_count < MOST_LABELS_TRIED ? frame.label_count++ : MOST_LABELS_TRIED;
        for (; at > 0 && probabilities[frame.labels[at - 1]] < probability; at--)
            if (at < MOST_LABELS_TRIED) frame.labels[at] = frame.labels[at - 1];
        if (at < MOST_LABELS_TRIED) frame.labels[at] = label;
    }
    if (frame.label_count && probabilities[frame.labels[0]] > probabilities[blank]) frame.top = frame.labels[0];
    frame.blank = fmax(probabilities[blank], SMALLEST_BLANK);
    if (search->options.greedy) {
        frame.label_count = frame.top != blank;
        if (frame.label_count) frame.blank = 0;
    }
    return frame;
}

/* The fast path. Every text stays as it is, so a run of blanks costs next to nothing. */
static void pass_blank(Search *search, const Frame *frame) {
    search->sound_scale += log(frame->blank);
    for (uint32_t i = 0; i < search->count && !search->after_blank; i++) {
        search->beam[i].blank += search->beam[i].letter;
        search->beam[i].letter = 0;
    }
    search->after_blank = true;
}

/* Lets a hypothesis hear the frame as a blank, or as more of its last label. */
static void stay(Search *search, const Frame *frame, Hypothesis *each) {
    int32_t space = search->bias->space;
    double again = each->last < 0 ? 0 : frame->probabilities[each->last];
    if (search->options.greedy && each->last != (int32_t)frame->top) again = 0;
    each->before_blank = each->blank;
    each->before_letter = each->letter;
    double total = each->blank + each->letter;
    each->blank = total * frame->blank;
    each->letter = (each->last == space ? total : each->letter) * again;
    if (each->node != NO_NODE && each->before_letter > each->before_blank) {
        Token *token = &search->pool.nodes[each->node].token;
        token->probability = fmaxf(token->probability, (float)again);
    }
}

/* Extends every hypothesis by every label worth trying. Returns the score below which none is kept. */
static double extend(Search *search, const Frame *frame) {
    const Bias *bias = search->bias;
    const uint32_t parents = search->count;
    const double range = exp(-search->options.score_range);
    double floor = 0x1p-1000;
    for (uint32_t i = 0; i < parents; i++) floor = fmax(floor, score_of(&search->beam[i]) * range);

    for (uint32_t k = 0; k < frame->label_count; k++) {
        Token token = {frame->labels[k], search->frame, frame->probabilities[frame->labels[k]]};
        bool may_reward = bias_may_reward(bias, token.label);
        for (uint32_t i = 0; i < parents; i++) {
            const Hypothesis *parent = &search->beam[i];
            bool repeat = parent->last == (int32_t)token.label;
            if (repeat && parent->last == bias->space) continue;
            double sound = (parent->before_blank + (repeat ? 0 : parent->before_letter)) * token.probability;
            uint64_t prefix = extend_prefix(parent->prefix, token.label);

            int32_t found = *slot_of(search, prefix);
            if (found != NO_HYPOTHESIS) {
                Hypothesis *same = &search->beam[found];
                if (sound > same->blank + same->letter) { /* Its times follow its likeliest path. */
                    uint32_t node = pool_add(&search->pool, parent->node, prefix, token);
                    pool_release(&search->pool, same->node);
                    same->node = node;
                    same->context.gap_heard = false;
                }
                same->letter += sound;
                continue;
            }
            if (sound * parent->weight < floor && !(may_reward && sound > 0)) continue;

            Hypothesis *child = &search->beam[search->count];
            *child = (Hypothesis){prefix, .letter = sound, .last = token.label, .context = parent->context};
            child->weight = parent->weight * exp(bias_extend(bias, &child->context, token.label));
            double score = score_of(child);
            if (!(score >= floor && isfinite(score))) continue;
            child->outlook = extend_prefix(bias_outlook(&child->context), token.label);
            child->node = pool_add(&search->pool, parent->node, prefix, token);
            floor = fmax(floor, score * range);
            if (++search->count == 3 * search->capacity) floor = prune(search, parents, floor);
        }
    }
    return floor;
}

static void pass_labels(Search *search, const Frame *frame) {
    memset(search->table, 0xff, (search->table_mask + 1) * sizeof(int32_t));
    bool gap = (int32_t)frame->top == search->bias->space;
    for (uint32_t i = 0; i < search->count; i++) {
        Hypothesis *each = &search->beam[i];
        *slot_of(search, each->prefix) = i;
        stay(search, frame, each);
        each->context.gap_heard |= gap && each->context.letters;
    }
    double floor = extend(search, frame);
    thin_out(search);
    prune(search, 0, floor);
    find_best(search);
    rescale(search);
    search->after_blank = false;
}

/* Commits the best hypothesis's older labels, frees them, and drops the hypotheses that disagree. */
static bool settle(Search *search) {
    NodePool *pool = &search->pool;
    uint32_t anchor = search->beam[search->best].node;
    while (anchor != NO_NODE && search->frame - pool->nodes[anchor].token.frame < search->options.open_frames)
        anchor = pool->nodes[anchor].parent;
    if (anchor == NO_NODE || pool->nodes[anchor].parent == NO_NODE) return true;

    uint32_t count = search->settled_count + chain_length(pool, pool->nodes[anchor].parent);
    if (count > search->settled_capacity) {
        Token *settled = reallocarray(search->settled, count, 2 * sizeof(Token));
        if (!settled) return false;
        search->settled = settled;
        search->settled_capacity = 2 * count;
    }
    chain_copy(pool, pool->nodes[anchor].parent, search->settled + count);
    search->settled_count = count;

    uint64_t prefix = pool->nodes[anchor].prefix;
    for (uint32_t i = search->count; i-- > 0;) {
        uint32_t node = search->beam[i].node;
        while (node != NO_NODE && pool->nodes[node].prefix != prefix) node = pool->nodes[node].parent;
        if (node == NO_NODE) {
            drop(search, i);
        } else {
            pool_release(pool, pool->nodes[node].parent);
            pool->nodes[node].parent = NO_NODE;
        }
    }
    find_best(search);
    return true;
}

static bool at_endpoint(Search *search, const Frame *frame) {
    bool space = (int32_t)frame->top == search->bias->space;
    bool silent = space || frame->top == search->bias->label_count;
    search->silent_frames = silent ? search->silent_frames + 1 : 0;
    search->between_words = space || (silent && search->between_words);
    if (silent && !search->spoken_frames) return false;
    uint32_t spoken = ++search->spoken_frames, longest = search->options.longest_frames;
    if (search->silent_frames >= search->options.silence_frames || spoken >= longest) return true;
    /* In the last quarter of the longest utterance, cut at a pause. The less time is left, the shorter it may be. */
    uint32_t left = longest - spoken;
    return search->between_words && left <= longest / 4 && search->silent_frames >= left / FRAMES_LEFT_PER_PAUSE_FRAME;
}

/* Reads rows of label_count + 1 probabilities up to the first endpoint, and counts them in `used`. */
EXPORT int edgestt_search_push(Search *search, const float *rows, uint32_t count, uint32_t *used) {
    for (*used = 0; *used < count;) {
        /* Each hypothesis may hold an old node and a new one, and the newcomers one each. */
        if (!pool_reserve(&search->pool, 4 * search->capacity)) return SEARCH_NO_MEMORY;
        Frame frame = read_frame(search, rows + (size_t)(*used)++ * (search->bias->label_count + 1));
        if (frame.label_count) pass_labels(search, &frame);
        else pass_blank(search, &frame);
        if (++search->frame % SETTLE_EVERY == 0 && !settle(search)) return SEARCH_NO_MEMORY;
        if (at_endpoint(search, &frame)) return SEARCH_ENDPOINT;
    }
    return SEARCH_CONTINUES;
}

static int by_score(const void *a, const void *b) {
    const Ranked *first = a, *second = b;
    if (first->score != second->score) return first->score < second->score ? 1 : -1;
    return first->text < second->text ? -1 : first->text > second->text;
}

static int by_text(const void *a, const void *b) {
    const Ranked *first = a, *second = b;
    return first->text == second->text ? by_score(a, b) : first->text < second->text ? -1 : 1;
}

/* Fills `ranked`, which has room for the widest beam, best first, and returns the count. If `ending`, the
 * texts are scored as if the utterance ended here. The search can go on afterwards. */
EXPORT uint32_t edgestt_search_rank(const Search *search, int ending, Ranked *ranked) {
    const Bias *bias = search->bias;
    uint32_t count = 0;
    for (uint32_t i = 0; i < search->count; i++) {
        const Hypothesis *each = &search->beam[i];
        bool in_word = each->last != bias->space;
        double change = ending ? bias_finish(bias, &each->context, in_word) : 0;
        if (!isfinite(change) && bias->phrases) continue;
        double sound = log(each->blank + each->letter) + search->sound_scale;
        ranked[count++] = (Ranked){
            .score = sound + log(each->weight) + search->weight_scale + (isfinite(change) ? change : BROKEN_WORD),
            .text = in_word && bias->space >= 0 ? extend_prefix(each->prefix, bias->space) : each->prefix,
            .hypothesis = i,
            .length = search->settled_count + chain_length(&search->pool, each->node),
        };
    }
    /* A text stands twice, with and without its closing space. */
    qsort(ranked, count, sizeof(Ranked), by_text);
    uint32_t distinct = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (distinct && ranked[distinct - 1].text == ranked[i].text) {
            ranked[distinct - 1].score += log1p(exp(ranked[i].score - ranked[distinct - 1].score));
        } else {
            ranked[distinct++] = ranked[i];
        }
    }
    qsort(ranked, distinct, sizeof(Ranked), by_score);
    return distinct;
}

/* Writes the `length` tokens of one result of the latest ranking. */
EXPORT void edgestt_search_tokens(const Search *search, const Ranked *ranked, Token *tokens) {
    if (search->settled_count) memcpy(tokens, search->settled, search->settled_count * sizeof(Token));
    chain_copy(&search->pool, search->beam[ranked->hypothesis].node, tokens + ranked->length);
}
