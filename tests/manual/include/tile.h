#pragma once

template <class Tile>
constexpr int last = Tile::size() - 1;
