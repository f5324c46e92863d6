//! Buffers going out and coming back.

use heddle_scheduler::{Exchange, FreeListId};

#[test]
fn buffers_come_back_in_row_order_and_only_once() {
    let mut exchange = Exchange::<String>::new(1);
    for (row, text) in [(70, "c"), (0, "a"), (900, "d"), (8, "b")] {
        exchange.hand_back(row, FreeListId::current(), text.to_owned());
    }
    assert_eq!(String::from_iter(exchange.finish().map(|(_, text)| text)), "abcd");
    assert_eq!(exchange.finish().len(), 0);
}

#[cfg(feature = "parallel")]
#[test]
fn a_buffer_returns_to_the_thread_that_filled_it() {
    let mut seats = crate::threads::pool(3).broadcast(|_| FreeListId::current());
    seats.push(FreeListId::current());
    let mut exchange = Exchange::<usize>::new(4);
    seats.iter().enumerate().for_each(|(place, &seat)| exchange.recycle(seat, place + 1));
    assert_eq!(Vec::from_iter(seats.iter().map(|&seat| exchange.take(seat))), [1, 2, 3, 4]);
    assert_eq!(exchange.take(seats[0]), 0);

    // With too few lists, threads share them.
    for lists in [0, 1, 2] {
        let mut exchange = Exchange::<usize>::new(lists);
        for &seat in &seats {
            exchange.recycle(seat, 7);
            assert_eq!(exchange.take(seat), 7);
        }
    }
}
