// A pool of four threads, each with a queue of its own, that steal from each other.
use std::collections::VecDeque;
use std::sync::{mpsc, Arc, Mutex};

fn main() {
    let queues: Arc<Vec<Mutex<VecDeque<u64>>>> =
        Arc::new((1..5).map(|n| Mutex::new((0..n * n * 20).collect())).collect());
    let (results, sums) = mpsc::channel();
    let workers: Vec<_> = (0..4)
        .map(|me| {
            let (queues, results) = (queues.clone(), results.clone());
            std::thread::spawn(move || {
                while let Some(job) = (0..4).find_map(|i| queues[(me + i) % 4].lock().unwrap().pop_front()) {
                    results.send((0..job * 10).fold(1u64, |sum, n| sum.wrapping_mul(31) ^ n) % 1000).unwrap();
                }
            })
        })
        .collect();
    drop(results);
    println!("{}", sums.iter().sum::<u64>());
    workers.into_iter().for_each(|worker| worker.join().unwrap());
}
