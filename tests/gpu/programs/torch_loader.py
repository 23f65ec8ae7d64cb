"""torch_loader.py SECONDS: trains without waiting for the GPU at most steps, while a loader's
thread pins the batches. Prints the steps taken, and the first and last loss."""

import itertools
import sys
import time

import torch
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
layers = [layer for _ in range(6) for layer in (torch.nn.Linear(256, 256), torch.nn.GELU())]
model = torch.nn.Sequential(*layers).cuda()
optimizer = torch.optim.AdamW(model.parameters())
loader = DataLoader(TensorDataset(torch.randn(20000, 256)), 64, num_workers=2, pin_memory=True)
losses = []
end = time.monotonic() + float(sys.argv[1])
for step, (batch,) in enumerate(itertools.chain.from_iterable(itertools.repeat(loader))):
    inputs = batch.cuda(non_blocking=True)
    with torch.autocast("cuda", torch.bfloat16):
        loss = (model(inputs) - inputs).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 5 == 0:
        losses.append(loss.item())
    if time.monotonic() > end:
        break
print(step + 1, losses[0], losses[-1])
