package com.intellij.diff.chains;

import java.util.List;

public class SimpleDiffRequestChain extends DiffRequestChainBase {
  private List<? extends DiffRequestProducer> producers;

  public static SimpleDiffRequestChain fromProducers(
      List<? extends DiffRequestProducer> producers, int selected) {
    SimpleDiffRequestChain chain = new SimpleDiffRequestChain();
    chain.producers = producers;
    chain.setIndex(selected);
    return chain;
  }

  @Override
  public List<? extends DiffRequestProducer> getRequests() {
    return producers;
  }
}
