"""Arcloop's own architecture, which finds mentions and arcs in one reading of a text.

1. The encoder gives each word a state. None sees no-break spaces or the spacing beside brackets.
2. Two CRFs tag outer and nested pieces, each with its exact probability. A piece is one fragment of a mention.
3. The pair scorer joins pieces and labels arcs. It looks as far as the arcs of the training data reached.
4. The attribute head gives attributes, only to the labels that had them in the training data.
5. The coder, of which an ensemble has one, gives codes.

An ensemble averages its members' probabilities at each stage. Validation documents then calibrate the scores.
"""
