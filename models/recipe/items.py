"""Made-up commands with a list's item or a timer's name."""

import random

_GROCERIES = """apples, pears, plums, peaches, limes, leeks, peas, beans, beets, kale, chard, cabbage, celery,
    carrots, garlic, ginger, thyme, sage, dill, mint, basil, cumin, paprika, pepper, salt, sugar, honey, jam, butter,
    cream, yogurt, cheddar, brie, feta, mozzarella, ham, bacon, beef, lamb, pork, veal, cod, tuna, salmon, prawns,
    tofu, rice, flour, yeast, barley, lentils, couscous, bagels, rolls, buns, crackers, cereal, cocoa, coffee, tea,
    cider, beer, wine, juice, mustard, ketchup, vinegar, pesto, salsa, raisins, dates, figs, almonds, walnuts,
    olive oil, rye bread, goat cheese, lemon juice, sour cream, green beans, maple syrup, coconut water, rice cakes,
    pine nuts, corn flakes"""
_GOODS = """soap, bleach, sponges, batteries, light bulbs, bin bags, tin foil, paper towels, tissues, shampoo, razors,
    toothpaste, floss, plasters, aspirin, nappies, wipes, candles, matches, stamps, envelopes, pens, glue, tape,
    string, socks, laces, gloves, nails, screws, paint, rope, pegs, seeds, flowers, compost, cat litter, dog food,
    bird seed, charcoal, coal, a comb, a mop, a broom, a card, cups, plates, straws, napkins, polish, ink, chalk,
    wool, pins"""
_CHORES = """call the bank, pay the rent, feed the cat, walk the dog, wash the car, mop the floor, fix the gate,
    paint the shed, book a table, ring the vet, post the letter, clean the oven, dusting, ironing, taxes, homework"""
_DISHES = """eggs, tea, rice, bread, pizza, roast, noodles, chicken, soup, stew, cake, pie, beans, potatoes, fish,
    dough, cookies, muffins, steak, oats, corn, lasagna, curry, toast"""
_PASTIMES = """nap, yoga, laundry, piano, reading, break, bath, work, homework, plank, parking, meeting, oven, dryer,
    paint, glue, game, walk, stretch, bus, school, Peter, Anna, Tom"""
_ADDING = ("add {} to the Groceries list", "put {} on my shopping list", "add {} to my shopping list")
_TIMING = ("start a 5 minute timer called {}", "set a timer for 10 minutes named {}")


def _one_of(texts: str, chance: random.Random) -> str:
    return chance.choice(texts.split(",")).strip()


def item_command(chance: random.Random) -> str:
    templates, texts = chance.choice(
        [
            (_ADDING, _GROCERIES),
            (_ADDING, _GROCERIES),
            (_TIMING, _DISHES),
            (_ADDING, _GOODS),
            (("add {} to my Chores list",), _CHORES),
            (_TIMING, _PASTIMES),
        ]
    )
    item = _one_of(texts, chance)
    if templates == _ADDING and chance.random() < 0.2:
        item += f" and {_one_of(texts, chance)}"
    return chance.choice(templates).format(item)
