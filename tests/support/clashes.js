// Judged by what the browser has drawn, and not by what the layout meant.
(() => {
  const isOurs = Boolean(document.querySelector(".arcloop-drawing"));
  const all = (ours, stock) => [...document.querySelectorAll(isOurs ? ours : stock)];
  const names = all(".arcloop-arcs .arcloop-name, .arcloop-tag", ".relations-overlay g g rect");
  const lines = all(
    ".arcloop-arcs .arcloop-line",
    ".relations-overlay path[marker-end], .relations-overlay path[marker-start]",
  );

  const words = [];
  for (const text of all("[data-arcloop-text]", ".lsf-htx-richtext")) {
    const [walker, range] = [document.createTreeWalker(text, NodeFilter.SHOW_TEXT), document.createRange()];
    while (walker.nextNode()) {
      if (walker.currentNode.parentElement.matches(".tag")) continue; // the export's captions, which are folded away
      for (const word of walker.currentNode.data.matchAll(/\S+/g)) {
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        words.push(...range.getClientRects());
      }
    }
  }

  const covers = (a, b) => a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
  const boxes = names.map((name) => name.getBoundingClientRect());
  const nCovered = boxes.flatMap((box, n) =>
    [...boxes.slice(0, n), ...words].filter((other) => covers(box, other)),
  ).length;

  const crossesAWord = (line) => {
    const [matrix, whole] = [line.getScreenCTM(), line.getBoundingClientRect()];
    const near = words.filter((word) => word.bottom > whole.top && word.top < whole.bottom);
    for (let along = 0, length = line.getTotalLength(); along < length; along += 5) {
      const { x, y } = line.getPointAtLength(along).matrixTransform(matrix);
      if (near.some((word) => word.left < x && x < word.right && word.top + 3 < y && y < word.bottom - 3)) return true;
    }
    return false;
  };
  return [nCovered, lines.filter(crossesAWord).length];
})();
