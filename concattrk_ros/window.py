"""A window that shows pictures and lets the user drag a box on them."""

from __future__ import annotations

import time
from typing import Any, Callable

import cv2
import numpy as np

from concattrk_ros.errors import MissingDependencyError, needs, one_line
from concattrk_ros.tracking.box import Box

with needs("the window", "sudo apt install python3-tk"):
    import tkinter as tk

SCREEN_SHARE = 0.85
MIN_DRAG_PX = 3
"""Anything less is a click."""
HOLD_S = 1.5
"""A drag holds the picture still, but not for so long that the tracker would refuse its frame as too old."""


class Window:
    """`on_box` gets the box in the picture's own pixels, and the label of the picture that it was drawn on."""

    def __init__(self, title: str, on_box: Callable[[Box, Any], None]) -> None:
        try:
            self.root = tk.Tk(className="concattrk")
        except tk.TclError as error:
            raise MissingDependencyError(f"there is no screen to open a window on ({one_line(error)})") from error
        self.closed = False
        self._on_box = on_box
        self._rgb: np.ndarray | None = None
        self._label: Any = None
        self._zoom = (1.0, 1.0)
        self._anchor: tuple[int, int] | None = None
        self._held_until = 0.0
        self.root.title(title)
        self._status = tk.Label(self.root, anchor="w", justify="left", padx=8, pady=4, width=1)
        self._status.pack(side="bottom", fill="x")
        self._canvas = tk.Canvas(self.root, width=640, height=360, bg="black", cursor="crosshair", highlightthickness=0)
        self._canvas.pack(fill="both", expand=True)
        self._photo = tk.PhotoImage(master=self.root)
        self._canvas.create_image(0, 0, anchor="nw", image=self._photo)
        self._outline = self._canvas.create_rectangle(0, 0, 0, 0, outline="#00e0ff", width=2, state="hidden")
        self._canvas.bind("<ButtonPress-1>", self._press)
        self._canvas.bind("<B1-Motion>", self._drag)
        self._canvas.bind("<ButtonRelease-1>", self._release)
        self._canvas.bind("<Configure>", lambda _: self._paint())
        self.root.bind("<Escape>", lambda _: self._end_drag())
        self.root.bind("q", lambda _: self.close())
        self.root.protocol("WM_DELETE_WINDOW", self.close)

    def show(self, rgb: np.ndarray, label: Any = None) -> None:
        if time.monotonic() < self._held_until:
            return
        first, self._rgb, self._label = self._rgb is None, rgb, label
        if first:
            height, width = rgb.shape[:2]
            room = min(self.root.winfo_screenwidth() / width, self.root.winfo_screenheight() / height)
            zoom = min(SCREEN_SHARE * room, max(1.0, 640 / width))
            self._canvas.configure(width=round(width * zoom), height=round(height * zoom))
        self._paint()

    def say(self, text: str) -> None:
        self._status.configure(text=text, wraplength=max(self.root.winfo_width() - 16, 400))

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self.root.destroy()

    def _paint(self) -> None:
        if self._rgb is None:
            return
        height, width = self._rgb.shape[:2]
        zoom = min(self._canvas.winfo_width() / width, self._canvas.winfo_height() / height)
        size = max(1, round(width * zoom)), max(1, round(height * zoom))
        self._zoom = size[0] / width, size[1] / height
        pixels = cv2.resize(self._rgb, size).tobytes()
        self._photo.configure(width=size[0], height=size[1], format="ppm", data=b"P6 %d %d 255 " % size + pixels)

    def _press(self, event: tk.Event[Any]) -> None:
        if self._rgb is not None:
            self._anchor, self._held_until = (event.x, event.y), time.monotonic() + HOLD_S

    def _drag(self, event: tk.Event[Any]) -> None:
        if self._anchor:
            self._canvas.coords(self._outline, *self._anchor, event.x, event.y)
            self._canvas.itemconfigure(self._outline, state="normal")

    def _release(self, event: tk.Event[Any]) -> None:
        anchor = self._anchor
        self._end_drag()
        if anchor and max(abs(event.x - anchor[0]), abs(event.y - anchor[1])) >= MIN_DRAG_PX:
            across, down = self._zoom
            box = Box.between(anchor[0] / across, anchor[1] / down, event.x / across, event.y / down)
            self._on_box(Box(*(round(value, 1) for value in box)), self._label)

    def _end_drag(self) -> None:
        self._anchor, self._held_until = None, 0.0
        self._canvas.itemconfigure(self._outline, state="hidden")
