// SPDX-License-Identifier: MIT
// Appended to a page. It acts as a user would, and leaves what it saw in the document as JSON.
{
  const seen = { title: document.title, text: document.body.innerText, attacked: "attacked" in window };
  const length = () => view.to - view.from;
  const send = (type, x, y, more) => {
    const box = canvas.getBoundingClientRect();
    canvas.dispatchEvent(new (type === "wheel" ? WheelEvent : PointerEvent)(type,
      { clientX: box.left + x, clientY: box.top + y, bubbles: true, cancelable: true, ...more }));
  };
  const queue = lanes.find((lane) => lane.queue), middle = queue.top + LANE_HEIGHT / 2;

  byId("zoom-all").click();
  const all = length();
  send("wheel", 600, middle, { deltaY: -300 });
  seen.zoom = all / length();
  const before = view.from;
  send("pointerdown", 600, middle, { buttons: 1 });
  send("pointermove", 550, middle, { buttons: 1 });
  seen.panned = view.from > before;

  document.querySelector("#findings a").click();
  seen.position = byId("position").textContent;
  seen.isInView = view.from <= chosen.start && chosen.end <= view.to && length() < all;
  byId("next").click();
  seen.nextPosition = byId("position").textContent;

  const block = queue.blocks[1];
  showAround(block.start, block.end, 1);
  drawLanes();
  const x = xOf((block.start + block.end) / 2);
  send("pointermove", x, middle);
  seen.tooltip = byId("tooltip").innerText;
  seen.pixel = [...canvas.getContext("2d").getImageData(xOf(block.end) - 4, middle - 8, 1, 1).data];
  seen.blocks = lanes.reduce((sum, lane) => sum + lane.blocks.length, 0);
  seen.spans = lanes.reduce((sum, lane) => lane.blocks.reduce((n, each) => n + each.members, sum), 0);
  seen.edges = edges.length;
  seen.elements = document.querySelectorAll("img, b").length;
  document.documentElement.textContent = `SEEN ${encodeURIComponent(JSON.stringify(seen))} `;
}
