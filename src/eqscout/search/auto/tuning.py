import os
from types import SimpleNamespace
T = SimpleNamespace(top=12, rnd=4, handicap=0.06, jitter=0.4, part_bits=5.0, crowd=0.66, revisit=1.2, rewrites=1, reshapes=20, wild=8, waves=3, stretch=2.5, shandicap=0.04, bends=10, profiles=4, shared=4, nest=4.0, relax=1.0, slots=0.5, stale=0.03, patience=0.7, gain=1.0, every=2, divide=0.7, temp=24.0, trees="3,4,4,6", side=4.0, prune=100.0,
  snapall=1, span=0.5, spanx=1.2, share=0.0, readouts="", explore=0.3, warm=3, maxk=9, news=12.0, thrift=1.0, dislike=1, lam=1.0)
for kv in os.environ.get("TUNE","").split():
    k,v=kv.split("="); setattr(T,k,type(getattr(T,k))(v))
