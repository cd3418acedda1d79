"""Network outputs in, words out: the CTC search, the attention decoder, and the stages that join them."""
